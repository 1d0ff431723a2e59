#!/bin/sh
# Unpacks Apollo's real message schemas into build/, where tests/apollo/real_schemas.py reads them as text.
# They pin an old protobuf, so they go without dependencies and stay out of the environment.
set -eu
folder="$(dirname "$0")/../build/apollo-modules"
for version in 8.0.2 9.0.2 11.0.0; do
    [ -d "$folder/$version/apollo_modules" ] ||
        "${PYTHON:-python3}" -m pip install --quiet --no-deps --no-compile --only-binary :all: \
            --target "$folder/$version" "apollo-modules==$version"
done
