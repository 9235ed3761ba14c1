"""CPU time and memory of `read_table` on a clean CSV file, beside `pandas.read_csv`.

    python benchmarks/reading.py

Each reading runs in a new process. Memory is the growth of its peak, on Linux.
"""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

SIZES = (100_000, 1_000_000, 10_000_000)
REPEATS = 3
READERS = {"glassnet": "glassnet.read_table", "pandas": "pandas.read_csv"}
MEASURE = """
import re, sys, time, glassnet.tables, pandas
def peak(): return int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1e3
before, start = peak(), time.process_time()
rows = len({reader}(sys.argv[1]))
print(rows, time.process_time() - start, peak() - before)
"""


def write_table(path, rows):
    """Nine columns of measurements and one of labels; the same 50,000 rows over and over."""
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(100, 30, (50_000, 9)).round(4)).add_prefix("sensor_")
    table.insert(0, "site", random.choice(["north", "south", "east"], len(table)))
    header, body = table.to_csv(index=False).split("\n", 1)
    with path.open("w") as file:
        file.writelines([f"{header}\n", *[body] * (rows // len(table))])


def measure(reader, path, rows):
    command = [sys.executable, "-c", MEASURE.format(reader=reader), path]
    result, seconds, megabytes = subprocess.check_output(command, text=True).split()
    assert int(result) == rows
    return float(seconds), float(megabytes)


def main():
    print("| rows | file, MB | glassnet, s | pandas, s | ratio | glassnet, MB | pandas, MB |")
    print("|---|---|---|---|---|---|---|")
    with TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for rows in SIZES:
            write_table(path, rows)
            runs = [[measure(r, path, rows) for r in READERS.values()] for _ in range(REPEATS)]
            (ours, our_memory), (theirs, their_memory) = np.min(runs, axis=0)
            print(
                f"| {rows:,} | {path.stat().st_size / 1e6:.0f} | {ours:.2f} | {theirs:.2f} "
                f"| {ours / theirs:.2f} | {our_memory:.0f} | {their_memory:.0f} |"
            )


if __name__ == "__main__":
    main()
