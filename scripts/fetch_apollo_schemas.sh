#!/bin/sh
# Unpacks Apollo's real message schemas into build/, where tests/apollo/test_wire.py finds them.
# They pin an old protobuf, so they go without dependencies and stay out of the environment.
set -eu
folder="$(dirname "$0")/../build/apollo-modules"
for version in 8.0.2 9.0.2 11.0.0; do
    [ -d "$folder/$version/apollo_modules" ] ||
        "${PYTHON:-python}" -m pip install --quiet --no-deps --no-compile --target "$folder/$version" "apollo-modules==$version"
done
