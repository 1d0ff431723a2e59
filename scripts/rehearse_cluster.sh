#!/usr/bin/env bash
# Runs `ray up`, `ray submit`, `ray rsync-down` and `ray down` with the on-premises example, on one machine.
# Usage: rehearse_cluster.sh SCRATCH [ARGUMENT OF submit.py]...
# Needs root, sshd, ssh, rsync and ip, and our venv on PATH.
#
# SCRATCH/checkout is the user's checkout: the project is copied into it, beside any files that you put there, and
# the head's runs/ comes back to SCRATCH/fetched. The client, the head and the worker each have their own network,
# processes, home and /tmp, since `ray stop` kills by name. No route leads out, and all of it ends with the script.
set -euo pipefail
self=$(realpath "$0")
project=$(dirname "$(dirname "$self")")
declare -A address=([client]=192.0.2.1 [head]=192.0.2.11 [worker]=192.0.2.12)

prepare() {
  export scratch venv XDG_CACHE_HOME=${XDG_CACHE_HOME:-$HOME/.cache}
  scratch=$(realpath "$1") venv=$(python -c 'import sys; print(sys.prefix)')
  shift
  mkdir -p "$scratch"/{checkout,bin}
  cp -a "$project"/{leade_ray,examples,pyproject.toml,submit.py} "$scratch/checkout"
  printf '#!/bin/sh\necho "sudo $*" >>%q\n' "$scratch/sudo.log" >"$scratch/bin/sudo" # nothing may power the machine off
  chmod +x "$scratch/bin/sudo"
  for key in host_key client_key; do ssh-keygen -q -t ed25519 -N "" -f "$scratch/$key"; done
  printf 'root:x:0:0::/run/home:/bin/bash\nsshd:x:990:65534::/run/sshd:/bin/false\n' >"$scratch/passwd"
  echo "127.0.0.1 localhost" >"$scratch/hosts"
  for host in "${!address[@]}"; do echo "${address[$host]} $host" >>"$scratch/hosts"; done
  write_environment
  write_cluster_file
  exec unshare --net --pid --fork --kill-child --mount-proc "$self" --rehearse "$@"
}

write_environment() {
  local path=$scratch/bin:$venv/bin:/usr/sbin:/usr/bin:/sbin:/bin
  cat >"$scratch/environment" <<END
export HOME=/run/home TMPDIR=/tmp PATH="$path" XDG_CACHE_HOME="$XDG_CACHE_HOME" NUMBA_CACHE_DIR="${NUMBA_CACHE_DIR:-}"
export PYTHONPATH=/run/home/leade-ray # in place of the installation: a node runs only the code that it was sent
export RAY_USAGE_STATS_ENABLED=0 RAY_USAGE_STATS_REPORT_URL=http://127.0.0.1:9/ AWS_EC2_METADATA_DISABLED=true
export RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER=0
END
  cat >"$scratch/sshd_config" <<END
HostKey "$scratch/host_key"
AuthorizedKeysFile "$scratch/client_key.pub"
PasswordAuthentication no
UsePAM no
StrictModes no
SetEnv "PATH=$path"
END
}

write_cluster_file() { # the example, without the installation, which needs a network
  python - "$project/examples/cluster/on_premises.yaml" "$scratch" "${address[head]}" "${address[worker]}" <<'END'
import sys, yaml
example, scratch, head, worker = sys.argv[1:]
cluster = yaml.safe_load(open(example))
cluster |= {"auth": {"ssh_user": "root", "ssh_private_key": f"{scratch}/client_key"}, "setup_commands": []}
cluster["provider"] |= {"head_ip": head, "worker_ips": [worker]}
cluster["head_start_ray_commands"][-1] += f" --num-cpus=1 --node-ip-address={head}"
start = cluster["worker_start_ray_commands"].pop() + f" --num-cpus=1 --node-ip-address={worker}"
cluster["worker_start_ray_commands"].append(f"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER=1 {start}")
yaml.safe_dump(cluster, open(f"{scratch}/cluster.yaml", "w"))
END
}

move_in() { # gives this mount namespace a host's own name, home, /run and /tmp
  mount -t tmpfs run /run
  mkdir -p /run/{home,sshd,outer} "$scratch/$1"
  mount --bind "$scratch/$1" /run/home
  mount --bind "$scratch/passwd" /etc/passwd
  mount --bind "$scratch/hosts" /etc/hosts
  mount --rbind /tmp /run/outer
  mount -t tmpfs tmp /tmp
  for kept in "$project" "$venv" "$scratch" "$XDG_CACHE_HOME"; do
    [[ $kept != /tmp/* ]] || { mkdir -p "$kept" && mount --rbind "/run/outer${kept#/tmp}" "$kept"; }
  done
  echo "$1" >/proc/sys/kernel/hostname
  source "$scratch/environment"
  echo "source '$scratch/environment'" >~/.bashrc
  echo "provider: {type: local}" >~/ray_bootstrap_config.yaml # or Ray asks cloud metadata addresses for it
  ip link set lo up
}

node() {
  move_in "$1"
  until ip link show "$1" &>/dev/null; do sleep 0.1; done
  ip address add "${address[$1]}/24" dev "$1"
  ip link set "$1" up
  /usr/sbin/sshd -D -f "$scratch/sshd_config" -E "$scratch/$1.log" &
  wait # as process 1, which reaps Ray's orphans
}

client() {
  move_in client
  cd "$scratch/checkout"
  local cluster=$scratch/cluster.yaml
  step ray up -y --disable-usage-stats --no-config-cache "$cluster"
  step ray submit "$cluster" submit.py -- "$@"
  step ray rsync-down "$cluster" '~/leade-ray/runs/' "$scratch/fetched/"
  step ray down -y "$cluster"
}

step() {
  "$@" </dev/null
  echo "== $1 $2 done after $SECONDS s"
}

rehearse() {
  ip link add switch type bridge
  ip address add "${address[client]}/24" dev switch
  ip link set switch up
  for host in head worker; do
    unshare --net --uts --pid --fork --mount-proc "$self" --node $host &
    until [[ $(readlink /proc/$!/ns/net) != $(readlink /proc/$$/ns/net) ]]; do sleep 0.05; done
    ip link add to-$host master switch up type veth peer name $host netns $!
  done
  unshare --mount --uts "$self" --client "$@"
}

case ${1:?usage: rehearse_cluster.sh SCRATCH [ARGUMENT OF submit.py]...} in
--rehearse | --node | --client) : "${venv:?this option is for the script itself}" && "${1#--}" "${@:2}" ;;
*) prepare "$@" ;;
esac
