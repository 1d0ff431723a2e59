# Several Apollo containers on one host. docs/apollo.md says how to prepare the checkout.
#
#   ln -s ~/apollo apollo
#   export APOLLO_IMAGE=$(docker inspect --format '{{.Config.Image}}' apollo_dev_$USER)
#   leade doctor campaign.yaml && leade run campaign.yaml

map: apollo/modules/map/data/borregas_ave  # the folder that Apollo's --map_dir names
driver: apollo
driver_options:
  version: "9.0"                           # add your build, as in "9.0 4f2a9c1", so that two builds never mix
  clock: mock
  instances:
    count: 4                               # at most; as many run as `rig` leaves room for
    endpoints: "127.0.0.1:{port}"
    start: [sh, container.sh, "{name}", "{port}"]
    stop: [docker, rm, --force, "{name}"]

rig: {cpus: 4, recycle_after: 50}          # add `gpus: 0.25` for a build that uses one
search: {window: 32}
budget: 500
