"""Guided fuzzing beside random mutation, with the same operators, oracles and budget. It runs in this process.

    python benchmarks/fuzzing.py SEED.xosc... [--budget 1000] [--repeats 1] [--driver reference]

Without files, it takes ten public seeds from ../shared/data, which needs about three minutes of CPU.
"""

import argparse
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

from leade_ray.campaign.fuzzing import prepare_fuzzing
from leade_ray.campaign.serial import blocks_of
from leade_ray.campaign.settings import load_settings
from leade_ray.cli.output import print_table
from leade_ray.formats.mutation.mutants import KINDS
from leade_ray.search.families.fuzzscene import frames_of
from leade_ray.storage.tables import outcomes_of

PUBLIC = Path(__file__).absolute().parents[2] / "shared" / "data" / "openscenario"
SEEDS = (
    "alks/*/*4_2_3*", "alks/*/*4_4_1*", "alks/*/*4_5_1*", "ncap/*/*/*/CPNCO*", "ncap/*/*/*/CCFtap*", "ncap/*/*/*/CBNA*",
    "esmini/xosc/cut-in.xosc", "esmini/xosc/ltap-od*", "carla/CyclistCrossing*", "carla/LaneChangeSimple*",
)  # fmt: skip
MEASURES = ("types", "types x frames", "failing mutants")


def failures(path: Path, is_guided: bool, budget: int, **options: object) -> tuple[int, int, int]:
    """Findings of the type that the seed has by itself do not count."""
    campaign = prepare_fuzzing(load_settings(scenarios=path, **options), KINDS, is_guided)
    outcomes = np.concatenate([outcomes_of(tables["scenarios"]) for tables in blocks_of(campaign, budget)])
    assert not outcomes["status"].any(), "a mutant could not be run"
    failed = outcomes[(outcomes["finding"] >= 0) & (outcomes["finding"] != outcomes["finding"][0])]
    rows, frames = np.nonzero(frames_of(failed))
    cells = set(zip(failed["finding"][rows].tolist(), frames.tolist(), strict=True))
    return len(set(failed["finding"].tolist())), len(cells), len(failed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("seeds", nargs="*", type=Path)
    parser.add_argument("--budget", type=int, default=1000, help="runs for each seed and algorithm")
    parser.add_argument("--repeats", type=int, default=1, help="random seeds for each file")
    parser.add_argument("--driver", default="reference")
    given = parser.parse_args()
    results = defaultdict(list)
    for seed in given.seeds or [next(PUBLIC.glob(pattern)) for pattern in SEEDS]:
        for number in range(given.repeats):
            runs = [failures(seed, guided, given.budget, driver=given.driver, seed=number) for guided in (True, False)]
            results[seed.stem].append(runs)
            print(seed.stem, number, *runs, file=sys.stderr)
    means = {name: np.mean(runs, axis=0) for name, runs in results.items()}
    means["all"] = np.sum(list(means.values()), axis=0)
    print_table(
        ("seed", *(f"{measure}: guided / random" for measure in MEASURES)),
        [[name, *(f"{guided:g} / {random:g}" for guided, random in mean.round(1).T)] for name, mean in means.items()]
        + [["ratio", *(f"{guided / max(random, 1):.2f}" for guided, random in means["all"].T)]],
    )


if __name__ == "__main__":
    main()
