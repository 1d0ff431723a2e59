# An autoscaling cluster on AWS. Set ImageId, then, from this folder:
#
#     ray up cluster.yaml
#     ray submit cluster.yaml submit.py -- CAMPAIGN.yaml
#     ray down cluster.yaml
#
# Never use `ray submit --stop`: it leaves the workers running. docs/clusters.md has the rest.
cluster_name: leade
auth_mode: token
max_workers: 8
upscaling_speed: 8
idle_timeout_minutes: 5

provider:
  type: aws
  region: us-west-2
  cache_stopped_nodes: false # so that `ray down` leaves no disk to pay for

auth:
  ssh_user: ubuntu

head_node_type: head
available_node_types:
  head: # on demand, since it holds the coordinator and, unless `out` is a URI, the store
    resources: {CPU: 0} # no rigs, which would slow the coordinator
    node_config:
      InstanceType: m7a.xlarge
      # Ubuntu 24.04, as Ray's default image is too old for our libraries. To print its id:
      #   aws ssm get-parameter --region us-west-2 --query Parameter.Value \
      #     --name /aws/service/canonical/ubuntu/server/24.04/stable/current/amd64/hvm/ebs-gp3/ami-id
      ImageId: &image ami-SET-IMAGE-ID-IN-CLUSTER-YAML
      MetadataOptions: {HttpTokens: required}
      BlockDeviceMappings:
        - DeviceName: /dev/sda1
          Ebs: {VolumeSize: 200, VolumeType: gp3, Encrypted: true}
  worker: # started for the rigs that a campaign asks for. One type, since trace hashes hold within one CPU type
    min_workers: 0
    max_workers: 8
    resources: {}
    node_config:
      InstanceType: c7a.4xlarge
      InstanceMarketOptions: {MarketType: spot}
      ImageId: *image
      MetadataOptions: {HttpTokens: required}
      BlockDeviceMappings:
        - DeviceName: /dev/sda1
          Ebs: {VolumeSize: 40, VolumeType: gp3, Encrypted: true}
      # Lets workers write to an S3 store themselves. Without it they send their files through the head.
      # IamInstanceProfile: {Name: PROFILE}

file_mounts:
  ~/leade-ray: .
rsync_exclude: [.git, .venv, .env, runs/, build/, node_modules, __pycache__, .*_cache, "*.egg-info"]

setup_commands:
  - cloud-init status --wait || true # it holds apt's lock on a new machine
  - sudo apt-get update -qq && sudo apt-get install -y -qq -o DPkg::Lock::Timeout=300 python3-venv rsync tmux
  - python3 -m venv ~/leade-venv
  - cd ~/leade-ray && ~/leade-venv/bin/pip install -q -c constraints.txt -e ".[aws]"
  - grep -q leade-venv ~/.bashrc || echo 'export PATH=~/leade-venv/bin:$PATH' >> ~/.bashrc
head_setup_commands: []

head_start_ray_commands:
  - ray stop
  - >-
    ulimit -n 65536; ray start --head --port=6379 --include-dashboard=false --disable-usage-stats
    --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - ray stop
  - ulimit -n 65536; ray start --address=$RAY_HEAD_IP:6379 --disable-usage-stats
