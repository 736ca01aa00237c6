"""Time rankdex beside its peers, and print one Markdown table. Exits with 1 if any answers disagree."""

import argparse
import os
import platform
import sys
from importlib import import_module
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks.harness import HEADER


def main() -> int:
    cases = [path.stem for path in sorted(Path(__file__).parent.glob("*.py")) if "\ndef rows(" in path.read_text()]
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(cases)}; all by default")
    parser.add_argument("--quick", action="store_true", help="small sizes only")
    given = parser.parse_args()
    for name in set(given.names).difference(cases):
        parser.error(f"there is no benchmark {name!r}; choose from {', '.join(cases)}")

    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}. ", end="")
    print("One thread unless a row says otherwise.\n")
    print("|", " | ".join(HEADER), "|\n|---|---|--:|---|--:|--:|--:|---|--:|")
    agreed = True
    for name in given.names or cases:
        case = import_module(f"benchmarks.{name}")
        with threadpool_limits(1):  # after the import, so that it reaches the libraries that the case loads
            for row in case.rows(given.quick):
                print("|", " | ".join(row.cells()), "|", flush=True)
                agreed &= row.agree is None or bool(row.agree)
    return 0 if agreed else 1


if __name__ == "__main__":
    sys.exit(main())
