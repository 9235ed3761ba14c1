"""Each study's time in single runs of the sine experiment, and the memory of a large sweep."""

import io
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from tempfile import TemporaryDirectory
from time import perf_counter

from benchmarks.speed import sine
from benchmarks.speed.growth import kilobytes
from benchmarks.speed.measure import figure, print_table, time_interleaved
from glassnet.cli import run
from glassnet.vocabulary import STUDIES


def study(name):
    with TemporaryDirectory() as folder, redirect_stdout(io.StringIO()) as text:
        with redirect_stderr(text):
            status = run(["study", name, "--out", f"{folder}/study.png"])
        assert status == 0, text.getvalue()


if __name__ == "__main__":
    studies = {name: partial(study, name) for name in STUDIES}
    single, *timings = time_interleaved(
        {"": partial(sine.in_glassnet, "float64"), **studies}, 1, clock=perf_counter
    ).values()
    print_table(
        ["Study, with its picture", "Seconds", "In single runs"],
        [
            [name, figure(timing.seconds), figure(timing.seconds / single.seconds)]
            for name, timing in zip(studies, timings, strict=True)
        ],
    )
    print()
    peaks = {
        count: kilobytes(partial(sine.in_a_sweep, -1, count, 10)) for count in (10_000, 100_000)
    }
    print_table(
        ["Networks in a sweep", "Peak kB", "Bytes a network"],
        [[f"{count:,}", figure(peak), figure(1e3 * peak / count)] for count, peak in peaks.items()],
    )
