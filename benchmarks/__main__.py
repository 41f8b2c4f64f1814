"""`scripts/benchmark [PART...]`"""

import argparse
import os
from contextlib import chdir
from importlib import import_module
from tempfile import TemporaryDirectory

PARTS = "kernel", "daemon", "solving", "commands", "breadth", "long"

parser = argparse.ArgumentParser(prog="scripts/benchmark", description="Measure evod.")
parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; by default the first three")
if __name__ == "__main__":
    parts = parser.parse_args().parts or PARTS[:3]
    if unknown := set(parts) - set(PARTS):
        parser.error(f"unknown part: {unknown.pop()}")
    os.environ.pop("EVOD_URL", None)
    for part in parts:
        print(f"\n## {part}\n", flush=True)
        with TemporaryDirectory() as folder, chdir(folder):
            import_module(f"benchmarks.{part}").main()
