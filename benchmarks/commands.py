"""What each command costs as a whole process, start-up included, on a small and a much larger input.

Usage: python benchmarks/commands.py LARGE_MAP [--store LARGE_STORE] [--only WORD]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

import yaml

from leade_ray.data import LIBRARY

LEADE = [sys.executable, "-m", "leade_ray"]
ORACLE = Path(__file__).absolute().parents[1] / "examples" / "oracle.py"
SUMMARY = "SELECT violation, fault, count(*) FROM scenarios GROUP BY ALL"
CAR = {"type": "car", "behaviours": ["follow_lane"], "speed_mps": [5, 8]}
WALKER = {"type": "pedestrian", "behaviours": ["walk_along"]}
CROWD = [CAR | {"position": position} for position in ("front", "left_front", "opposite")]
CROWD += [WALKER | {"position": position} for position in ("left_front", "right_front")]


def write_inputs() -> None:
    library = yaml.safe_load(LIBRARY.read_text("utf-8"))
    library = library["requirements"] if isinstance(library, dict) else library
    for count in (1, 500):
        many = [one | {"id": f"R{number}"} for number, one in enumerate(islice(cycle(library), count))]
        Path(f"{count}-requirements.yaml").write_text(yaml.safe_dump(many))
    for count in (1, 20):
        gaps = [[15 + 20 * (i // 5), 25 + 20 * (i // 5)] for i in range(count)]
        people = [CROWD[i % 5] | {"gap_m": gap_m} for i, gap_m in enumerate(gaps)]
        crowd: dict[str, object] = {"name": "crowd", "road": "straight", "ego": "follow_lane", "ego_speed_mps": [5, 8]}
        crowd["participants"] = people
        Path(f"{count}-participants.yaml").write_text(yaml.safe_dump(crowd))


def commands(large_map: str, large_store: str | None) -> Iterator[list[str]]:
    yield from (["--help"], ["map", "missing.xodr"], ["map", large_map])
    yield from (["requirements", f"{count}-requirements.yaml"] for count in (1, 500))
    yield from (["generate", "--count", count, "--out", f"made-{count}"] for count in ("100", "1000"))
    yield ["run", "--budget", "2000", "--out", "small"]
    yield ["run", "--budget", "20000"]
    yield ["run", "--budget", "2000", "--map", large_map]
    for name in ("1-requirements", "500-requirements", "1-participants", "20-participants"):
        yield ["run", "--budget", "2000", "--requirements", f"{name}.yaml"]
    for algorithm in ("random", "av-fuzzer", "mosat", "behavexplor"):
        yield ["run", "--budget", "2000", "--algorithm", algorithm]
    for store in filter(None, ("small", large_store)):
        yield from (["status", store], ["findings", store], ["report", store], ["query", store, SUMMARY])
        best = str(json.loads(subprocess.check_output([*LEADE, "findings", store, "--json"]))[0]["best_id"])
        yield from (["replay", store, best], ["minimise", store, best, "--out", f"{best}.yaml"], ["regress", store])
        yield ["export", store, "--format", "xosc", "--out", f"exported-{best}"]
    yield from (["simulate", f"{best}.yaml"], ["judge", "small", "--oracle", str(ORACLE)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("map", type=os.path.abspath)
    parser.add_argument("--store", type=os.path.abspath)
    parser.add_argument("--only", default="", help="commands with this word in them")
    args = parser.parse_args()
    print("| Command | Seconds | CPU seconds, Ray's actors aside | Peak MB |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        write_inputs()
        for words in commands(args.map, args.store):
            shown = " ".join("SQL" if word == SUMMARY else Path(word).name for word in words)
            if args.only not in shown and words[-2:] != ["--out", "small"]:
                continue
            began_s = time.monotonic()
            child = subprocess.Popen([*LEADE, *words], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            _, status, usage = os.wait4(child.pid, 0)
            child.returncode = code = os.waitstatus_to_exitcode(status)
            figures = f"{time.monotonic() - began_s:.1f} | {usage.ru_utime + usage.ru_stime:.1f}"
            print(f"| `{shown}`{f' (exit {code})' * bool(code)} | {figures} | {usage.ru_maxrss // 1024} |", flush=True)


if __name__ == "__main__":
    main()
