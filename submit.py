"""Runs a campaign on a cluster's head: `ray submit cluster.yaml submit.py -- CAMPAIGN.yaml [OPTION]...`

The arguments are those of `leade run`. Paths are relative to the checkout, which `ray up` has copied to every node.
"""

import os
import sys
from pathlib import Path

from leade_ray.cli.app import main

CHECKOUT = Path.home() / "leade-ray"  # as in the cluster file's file_mounts

if __name__ == "__main__":
    if not CHECKOUT.is_dir():
        print(f"submit.py: {CHECKOUT} is missing. Start this with `ray submit`, or use `leade run`.", file=sys.stderr)
        sys.exit(2)
    os.chdir(CHECKOUT)
    os.environ["TERM"] = "dumb"  # `ray submit` gives every script a terminal, even when its output goes to a file
    print(f"Reading files in {CHECKOUT} on the head. After an edit, send them with `ray rsync-up`.", file=sys.stderr)
    sys.argv[1:] = ["run", "--address", "auto", *sys.argv[1:]]
    main()
