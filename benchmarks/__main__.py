"""`scripts/benchmark PART...`, or `scripts/benchmark PART FOLDER ...` for those on real tables."""

import argparse
import os
import sys
from contextlib import chdir
from importlib import import_module
from tempfile import TemporaryDirectory

PARTS = (
    *("kernel", "calls", "daemon", "solving", "nas", "pole", "winners"),
    *("predict", "ui", "commands", "breadth", "long"),
)
ON_TABLES = "tables", "splits", "chips"


def main():
    os.environ.pop("EVOD_URL", None)
    if len(sys.argv) > 1 and sys.argv[1] in ON_TABLES:
        import_module(f"benchmarks.{sys.argv[1]}").main(sys.argv[2:])
        return
    epilog = (
        f"These take a folder of tables, and have a --help of their own: {', '.join(ON_TABLES)}."
    )
    parser = argparse.ArgumentParser("scripts/benchmark", epilog=epilog)
    parser.add_argument("parts", nargs="*", help=f"{', '.join(PARTS)}; by default the first three")
    parts = parser.parse_args().parts or PARTS[:3]
    if unknown := set(parts) - set(PARTS):
        parser.error(f"unknown part: {unknown.pop()}")
    for part in parts:
        print(f"\n## {part}\n", flush=True)
        with TemporaryDirectory() as folder, chdir(folder):
            import_module(f"benchmarks.{part}").main()


if __name__ == "__main__":
    main()
