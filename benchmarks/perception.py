"""LiRTest's and CooTest's figures: python benchmarks/perception.py [speed|memory|guidance|retraining|model] [PATH]

`speed`, the default, takes under a minute; PATH is a cloud for it in place of a rendered one. Each of the others takes
a few CPU-minutes; PATH is a campaign's store in place of a fresh one. `model` trains the shipped detector again.
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # so that CPU time holds no spinning thread

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from scipy import stats

from leade_ray.campaign.prepare import prepare
from leade_ray.campaign.settings import load_settings
from leade_ray.perception import api, learning
from leade_ray.perception.detectors.bev import SHIPPED
from leade_ray.perception.files.clouds import read_cloud
from leade_ray.perception.lirtest import WEATHER
from leade_ray.perception.rendering.source import Rendered
from leade_ray.perception.summary import progress_of, selection_of
from leade_ray.storage.folder import Folder
from leade_ray.storage.schemas import SCHEMAS
from leade_ray.storage.writer import StoreWriter

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "perception"))
import plain_weather

LEVELS = {"rain": 5, "snow": 5, "fog": 5, "physical_rain": 5.0, "physical_snow": 1.0, "physical_fog": 200.0}
POINTS = 120_000


def campaign(folder: Path, count: int, seed: int) -> str:
    """Random scenarios of the default town and library, driven by `idm`."""
    prepared = prepare(load_settings(None, seed=seed, driver="idm", algorithm="random"))
    batch, rig = prepared.plan.generator.sample(count, seed), prepared.spec.open(prepared.terrain, 0)
    with StoreWriter(Folder(folder / "campaign"), prepared.manifest, SCHEMAS, prepared.map_path) as writer:
        for first in range(0, count, 200):
            part = batch.take(range(first, min(first + 200, count)))
            writer.write(prepared.recorder().record(part, rig.run(part)))
    return writer.folder.uri


def least_ms(action, repeats: int) -> float:
    times = []
    for _ in range(repeats):
        began = time.process_time()
        action()
        times.append(1000 * (time.process_time() - began))
    return min(times)


def speed(scratch: Path, cloud: str | None) -> None:
    store = campaign(scratch, 40, 0)
    frames = Rendered(store, 24, [], True)
    points = read_cloud(Path(cloud)) if cloud else np.concatenate([frames.frame(i).points for i in range(3)])[:POINTS]
    print(f"operator on {len(points):,} points | level | compiled ms | NumPy ms | ratio | largest KS distance")
    for name, level in LEVELS.items():
        ours, plain = (
            lambda one=one, level=level: one(points, level, np.random.default_rng(0))
            for one in (WEATHER[name], getattr(plain_weather, name))
        )
        distance = stats.ks_2samp(ours(), plain(), method="asymp").statistic.max()
        ours_ms, plain_ms = least_ms(ours, 20), least_ms(plain, 3)
        print(f"{name} | {level:g} | {ours_ms:.2f} | {plain_ms:.1f} | {plain_ms / ours_ms:.0f}x | {distance:.4f}")
    print(f"\nrendering a frame | {least_ms(lambda: frames.frame(2), 10):.1f} ms")
    print("\ntest of 24 rendered frames, pictures included | trials | trials per CPU-second")
    for test, detector in ((api.lidar, "geometric"), (api.lidar, "bev"), (api.v2x, "bev")):
        out, options = scratch / f"{test.__name__}-{detector}", {"detector": detector, "workers": 0}
        test(store, out.with_suffix(".warm"), frames=1, sample=True, **options)
        began = time.process_time()
        result = test(store, out, frames=24, **options)
        cpu_s, trials = time.process_time() - began, progress_of(result)["trials"]
        print(f"{test.__name__} with {detector} | {trials:,} | {trials / cpu_s:.0f}")


def memory(scratch: Path, store: str) -> None:
    print("frames | trials | peak MB")
    for count in (50, 500):
        words = ["lidar", store, "--frames", count, "--sample", "--workers", 0, "--out", scratch / str(count)]
        process = subprocess.Popen([sys.executable, "-m", "leade_ray", *map(str, words)], stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0
        print(f"{count:,} | {10 * count:,} | {usage.ru_maxrss / 1024:.0f}")


def guidance(scratch: Path, store: str) -> None:
    """Each seed has ten scenarios of its own, so the seeds are independent."""
    ids = list(dict.fromkeys(map(int, Rendered(store, 420, [], True).scenes)))
    runs = [
        selection_of(api.v2x(store, scratch / str(seed), scenarios=ids[seed:100:10], seed=seed, workers=0))
        for seed in range(10)
    ]
    print("fusion | kept of candidates | guided | random | random, expected | seeds won, tied, lost | Wilcoxon p")
    for rows in zip(*runs, strict=True):
        guided, random, expected = (
            np.array([row[f"{name}_errors"] for row in rows]) for name in ("guided", "random", "expected_random")
        )
        counts = [f"{one.mean():.1f} ± {one.std(ddof=1):.1f}" for one in (guided, random)]
        signs = ", ".join(str(np.sum(np.sign(guided - random) == sign)) for sign in (1, 0, -1))
        print(
            f"{rows[0]['fusion']} | {rows[0]['budget']} of {rows[0]['candidates']} | {' | '.join(counts)} | "
            f"{expected.mean():.1f} | {signs} | {stats.wilcoxon(guided, random).pvalue:.3f}"
        )


def retraining(scratch: Path, store: str) -> None:
    print("test | fusion | model | errors | AP clean | AP transformed")
    for test, options in ((api.lidar, {"sample": True}), (api.v2x, {})):
        tested = test(store, scratch / test.__name__, detector="bev", frames=200, workers=0, **options)
        result = learning.retrain(tested.folder.uri, scratch / "model.npz")
        print(f"({result['trials']:,} trials to learn from, {result['held_out_frames']} frames held out)")
        for rows in zip(*(result[name]["totals"] for name in ("before", "control", "after")), strict=True):
            for name, row in zip(("before", "control", "after"), rows, strict=True):
                precisions = f"{100 * row['ap_before']:.1f} | {100 * row['ap_after']:.1f}"
                print(
                    f"{test.__name__} | {row['fusion'] or ''} | {name} | {row['errors']:,} | {precisions}", flush=True
                )


def main(which: str = "speed", path: str | None = None) -> None:
    studies = {"memory": memory, "guidance": guidance, "retraining": retraining}
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        if which == "speed":
            speed(scratch, path)
        elif which == "model":
            print(learning.train(path or campaign(scratch, 1200, 1000), SHIPPED, print))
        elif which in studies:
            studies[which](scratch, path or campaign(scratch, 400, 0))
        else:
            sys.exit(__doc__)


if __name__ == "__main__":
    main(*sys.argv[1:3])
