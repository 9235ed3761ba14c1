"""How long glassnet takes to start: its help, its first fit, and the fits after that.

python benchmarks/startup.py [help|compile] [--table FILE] [--baseline FOLDER]
"""

import os
import subprocess
import sys
import time
from argparse import ArgumentParser
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

GLASSNET = [sys.executable, "-m", "glassnet"]
REPEATS = 15
EXAMPLE = Path(__file__).parents[1] / "examples" / "heat_sink.csv"


def seconds(command, **options):
    start = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True, **options)
    return time.perf_counter() - start


def time_help():
    commands = {
        'python -c "import numpy"': [sys.executable, "-c", "import numpy"],
        "glassnet --help": [*GLASSNET, "--help"],
        "glassnet fit --help": [*GLASSNET, "fit", "--help"],
    }
    runs = [[seconds(command) for command in commands.values()] for _ in range(REPEATS)]
    medians = [median(times) for times in zip(*runs, strict=True)]
    for name, taken in zip(commands, medians, strict=True):
        print(f"{name}: {1000 * taken:.0f} ms, {taken / medians[0]:.2f}×")


def time_compiling(table, baseline):
    """`baseline` is the `src` folder of another version, to be timed in the same run."""
    target = table.read_text().splitlines()[0].split(",")[-1]
    fit = [*GLASSNET, "fit", table.resolve(), "--target", target]
    versions = {"this version": {}}
    if baseline:
        versions["the baseline"] = {"PYTHONPATH": str(baseline.resolve())}
    firsts = []
    for name, variables in versions.items():
        with TemporaryDirectory() as cache:
            options = {"cwd": cache, "env": os.environ | variables | {"NUMBA_CACHE_DIR": cache}}
            first, second = seconds(fit, **options), seconds(fit, **options)
        print(f"{name}: the first fit takes {first:.1f} s, and the second {second:.1f} s")
        firsts.append(first)
    if baseline:
        print(f"the first fit takes {firsts[0] / firsts[1]:.2f}× the baseline's time")


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=["help", "compile"])
    parser.add_argument("--table", type=Path, default=EXAMPLE, help="a CSV file, its target last")
    parser.add_argument("--baseline", type=Path, help="the src folder of another version")
    arguments = parser.parse_args()
    if arguments.part != "compile":
        time_help()
    if arguments.part != "help":
        time_compiling(arguments.table, arguments.baseline)
