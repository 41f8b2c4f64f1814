"""`scripts/benchmark [PART...]`, or `scripts/benchmark tables FOLDER ...`"""

import argparse
import os
import sys
from contextlib import chdir
from importlib import import_module
from tempfile import TemporaryDirectory

PARTS = "kernel", "daemon", "solving", "commands", "breadth", "long"


def main():
    os.environ.pop("EVOD_URL", None)
    if sys.argv[1:2] == ["tables"]:
        import_module("benchmarks.tables").main(sys.argv[2:])
        return
    epilog = "For the search on real tables, see `scripts/benchmark tables --help`."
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
