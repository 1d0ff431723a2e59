"""Commands that we suggest, written so that they can be pasted."""

import json
import shlex

from leade_ray.storage.store import Store

BUILT_IN_DRIVERS = ("reference", "idm", "fiss")  # they start no program and connect nowhere, whatever their options


def stored_driver(store: Store) -> str:
    return str(store.settings.get("driver", "reference"))


def rerun_command(store: Store, verb: str, scenario_id: int) -> str:
    """A store runs no code of its own accord, so oracles and any driver that is not built in have to be named."""
    where, driver = str(store.folder), stored_driver(store)
    words = ["leade", verb, f"./{where}" if where.startswith("-") else where, str(scenario_id)]
    if driver.strip().lower() not in BUILT_IN_DRIVERS:
        words += ["--driver", driver]
        for key, value in (store.settings.get("driver_options") or {}).items():
            words += ["--driver-option", f"{key}={json.dumps(value, ensure_ascii=False)}"]
    for oracle in store.settings.get("oracles") or ():
        words += ["--oracle", oracle]
    return shlex.join(words)
