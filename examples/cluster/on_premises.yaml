# A cluster of your own machines. Each needs ssh, rsync, and the same Python, 3.11 or newer, with venv.
# Set the addresses, the user and the key, then, from the root of the checkout:
#
#     ray up examples/cluster/on_premises.yaml
#     ray submit examples/cluster/on_premises.yaml submit.py -- CAMPAIGN.yaml
#     ray down examples/cluster/on_premises.yaml
#
# `ray up` ends any Ray that the user runs on them. Never use `ray submit --stop`: it powers the head off.
cluster_name: leade
auth_mode: token

provider:
  type: local
  head_ip: 192.0.2.11
  worker_ips: [192.0.2.12]

auth:
  ssh_user: leade
  ssh_private_key: ~/.ssh/leade_cluster # is copied to the head, so use it for nothing else

file_mounts:
  ~/leade-ray: .
rsync_exclude: [.git, .venv, .env, runs/, build/, node_modules, __pycache__, .*_cache, "*.egg-info"]

setup_commands:
  - python3 -m venv ~/leade-venv
  - cd ~/leade-ray && ~/leade-venv/bin/pip install -q -c constraints.txt -e .
  - grep -q leade-venv ~/.bashrc || echo 'export PATH=~/leade-venv/bin:$PATH' >> ~/.bashrc

head_start_ray_commands:
  - ray stop
  # Ray's newer autoscaler never starts the workers of a local provider.
  - >-
    RAY_enable_autoscaler_v2=0 ray start --head --port=6379 --include-dashboard=false --disable-usage-stats
    --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - ray stop
  - ray start --address=$RAY_HEAD_IP:6379 --disable-usage-stats
