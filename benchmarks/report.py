"""CPU time and size of the report, for stores of different sizes: python benchmarks/report.py STORE..."""

import sys
import tempfile
import time
from pathlib import Path

from leade_ray import open_store
from leade_ray.analysis.report.build import write_report


def main(stores: list[str]) -> None:
    print("store | scenarios | trace rows | types | CPU s | MB")
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch, "report.html")
        write_report(stores[0], out)  # loads the kernels
        for store in stores:
            began_s = time.process_time()
            report = write_report(store, out)
            cpu_s, rows = time.process_time() - began_s, open_store(store).dataset("traces").count_rows()
            print(
                f"{store} | {report.scenarios:,} | {rows:,} | {report.types} | {cpu_s:.2f} | {report.bytes / 1e6:.2f}"
            )


if __name__ == "__main__":
    main(sys.argv[1:] or sys.exit(__doc__))
