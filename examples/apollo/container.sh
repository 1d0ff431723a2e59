#!/bin/sh
# Usage: container.sh NAME PORT. Runs one Apollo and stays attached, so that what it prints is kept with findings.
#
# Unlike Apollo's own container, this one shares neither the host's network nor its processes, so that several can run.
# The bridge asks for no password, so it is published on loopback alone.
set -eu
name=$1 port=$2
set --
# Ray names the GPUs that it has reserved for this rig.
[ -z "${CUDA_VISIBLE_DEVICES:-}" ] || set -- --gpus "\"device=$CUDA_VISIBLE_DEVICES\""

exec docker run --rm --init --name "$name" --publish "127.0.0.1:$port:9090" --shm-size 2G "$@" \
    --volume "$(realpath apollo):/apollo" --tmpfs /apollo/data/log --workdir /apollo \
    --volume "$PWD/modules.sh:/modules.sh:ro" \
    "${APOLLO_IMAGE:?set it to the image in which Apollo was built}" bash /modules.sh
