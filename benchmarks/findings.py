"""Whether every finding of a store replays exactly, and its types' best examples survive half the time step.

leade run --out runs/town && leade run --map Town10HD.xodr --out runs/town10
python benchmarks/findings.py runs/town runs/town10
"""

import argparse
import json
from collections import Counter

from leade_ray.analysis.blame import blame_modules
from leade_ray.analysis.findings import findings
from leade_ray.analysis.rerun import Rerunner
from leade_ray.rigs.compiled import CompiledRig

CHUNK = 2048


def measure(uri: str) -> dict[str, object]:
    with Rerunner(uri) as rerunner:
        store = rerunner.store
        found = findings(store)
        types = {key: finding.violation_type for finding in found for key in finding.example_ids}
        halved = CompiledRig(rerunner.terrain, rerunner.vehicle, rerunner.driver, substeps=2)
        ids, exact, survivors = sorted(types), 0, set()
        for first in range(0, len(ids), CHUNK):
            chunk = ids[first : first + CHUNK]
            batch, hashes = rerunner.recall(chunk), store.rows("scenarios", chunk, ["trace_hash"])["trace_hash"]
            replayed = zip(rerunner.results(batch), hashes.to_pylist(), strict=True)
            exact += sum(result.trace_hash == stored for result, stored in replayed)
            finer = zip(chunk, rerunner.judged(halved.run(batch)), strict=True)
            survivors |= {key for key, result in finer if result.finding == types[key]}
    best = [finding.best_id for finding in found]
    return {
        "map": store.network.name,
        "findings": len(ids),
        "replay_exactly": exact,
        "findings_surviving_half_step": len(survivors),
        "types": len(found),
        "best_examples_surviving_half_step": len(survivors.intersection(best)),
        "lost": {finding.violation_type: finding.count for finding in found if finding.best_id not in survivors},
        "modules_of_best_examples": Counter(blame_modules(store, best).values()),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stores", nargs="+", help="of the reference or idm driver")
    print(json.dumps([measure(uri) for uri in parser.parse_args().stores], indent=2))


if __name__ == "__main__":
    main()
