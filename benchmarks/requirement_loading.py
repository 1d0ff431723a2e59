"""CPU time to load requirements in each format: python benchmarks/requirement_loading.py [COUNT]"""

import csv
import json
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

import openpyxl
import yaml

from leade_ray.formats.requirements import LIBRARY, canonical_form, load_requirements

SENTENCES = Path(__file__).parents[1] / "tests/formats/sentences.txt"


def write_files(folder: Path, count: int) -> None:
    library = islice(cycle(load_requirements(LIBRARY)), count)
    forms = [canonical_form(requirement) | {"id": f"R-{number}"} for number, requirement in enumerate(library)]
    (folder / "a.yaml").write_text(yaml.safe_dump(forms))
    (folder / "a.json").write_text(json.dumps(forms))
    rows = [["ID", "Name", "Road", "Ego", "Type", "Position", "Behaviours"]] + [
        [form["id"], form["name"], form["road"], form["ego"], one["type"], one["position"], ";".join(one["behaviours"])]
        for form in forms
        for one in form["participants"]
    ]
    with (folder / "a.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(folder / "a.xlsx")
    lines = [line.split(" => ")[0] for line in SENTENCES.read_text(encoding="utf-8").splitlines() if line[0] != "#"]
    (folder / "a.txt").write_text("\n".join(islice(cycle(lines), count)), encoding="utf-8")


def main() -> None:
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 500
    with tempfile.TemporaryDirectory() as folder:
        write_files(Path(folder), count)
        for path in sorted(Path(folder).iterdir()):
            started_s = time.process_time()
            loaded = load_requirements(path, accept_unread=True)
            print(f"{path.suffix:6} {len(loaded)} requirements in {time.process_time() - started_s:.3f} s")


if __name__ == "__main__":
    main()
