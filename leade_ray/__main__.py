from leade_ray.cli.app import main

main()
