"""What each part of the recipe buys: switch it off, and measure the error again.

    python -m benchmarks.ablation DATA_FOLDER [--splits 2] [--set NAME]... [--part NAME]...

Results are cached by table and part, until the code of `fitting` changes. A network that a part
leaves as it was is reused. That saves most of the time, and keeps the seeds' luck out of it.
"""

import argparse
import hashlib
import json
import logging
import re
from collections import Counter
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import glassnet
from benchmarks import accuracy_data as data
from glassnet.fitting import config, dataset, recipe
from glassnet.fitting.training import TrainingPool

WHOLE = "the whole recipe"
CANDIDATES = ("kernel", "narrow", "deep", "waves", "plain", "detailed")
# Each is changes to the recipe's constants or, under a dotted name, a stand-in for a function.
PARTS = {
    WHOLE: {},
    **{name: {"left_out": frozenset({name})} for name in CANDIDATES},
    "logarithms": {"log_min_rows": 10**9},
    "deskewed inputs": {"dataset.deskewed_features": lambda plain, slots: plain},
    "averaging over kernels": {"prior_shift": 0},
    "the blend's prior": {"blend_prior_rows": 0},
    "preferring the simple": {"selection._confidence_in_gain": lambda *_: 1},
}


def reusing(results):
    """Patches that look each network, and each choice of logarithms, up in `results` first."""
    train, choose_logs = TrainingPool.train, dataset.choose_logs

    def train_new(pool, rows, tasks, *progress):
        copies, keys = Counter(), []
        for task in tasks:
            start = task.warm_start and task.warm_start.test_sums.tobytes()
            shift = task.candidate.is_kernel_machine and pool._config.prior_shift
            features = rows.deskewed if task.candidate.deskewed else rows.standardized
            key = task.candidate, task.split.train.tobytes(), start, shift, features
            key += (rows.knowledge.log_targets,)
            copies[key] += 1
            keys.append((*key, copies[key]))
        new = {key: task for key, task in zip(keys, tasks, strict=True) if key not in results}
        results.update(zip(new, train(pool, rows, list(new.values()), *progress), strict=True))
        return [results[key] for key in keys]

    def choose_once(*arguments):
        if (key := arguments[4].log_min_rows) not in results:
            results[key] = choose_logs(*arguments)
        return results[key]

    return [
        patch.object(TrainingPool, "train", train_new),
        patch.object(dataset, "choose_logs", choose_once),
        # Error bars and remarks do not change a prediction.
        patch.object(recipe, "calibrate", return_value=None),
        patch("glassnet.fitting.assembly.diagnose", return_value=[]),
        patch("glassnet.fitting.holdouts._predict", return_value=None),
    ]


def losses_without(changes, case, results):
    X, y, X_test, y_test = case
    constants = {name: value for name, value in changes.items() if "." not in name}
    patches = [patch(f"glassnet.fitting.{k}", changes[k]) for k in changes - constants.keys()]
    patches.append(
        patch.dict(config.CONFIGS, normal=replace(config.CONFIGS["normal"], **constants))
    )
    with ExitStack() as stack:
        for change in (*patches, *reusing(results)):
            stack.enter_context(change)
        return data.row_losses(glassnet.fit(X, y, n_jobs=1), X_test, y_test)


def errors_by_part(table, parts, cache):
    logging.getLogger("glassnet").setLevel(logging.ERROR)
    errors = json.loads(cache.read_text()) if cache.exists() else {}
    if missing := [part for part in parts if part not in errors]:
        results = [{} for _ in table.cases]
        for part in dict.fromkeys([WHOLE, *missing]):  # the others reuse the whole's networks
            cases = zip(table.cases, results, strict=True)
            errors[part] = table.error([losses_without(PARTS[part], *pair) for pair in cases])
        cache.write_text(json.dumps(errors))
    return errors


def report(errors):
    """`errors` has a row for each collection's table, and a column for each part."""
    rises = 100 * np.log(errors.drop(columns=WHOLE).div(errors[WHOLE], axis=0))
    by_collection = rises.groupby(level=0, sort=False).mean()
    print(f"| Without | Rise in error, % | {' | '.join(by_collection.index)} |")
    print("|---" * (2 + len(by_collection)) + "|")
    for part, rise in rises.items():
        cells = " | ".join(f"{mean:+.1f}" for mean in by_collection[part])
        print(f"| {part} | {rise.mean():+.1f} ± {rise.sem():.1f} | {cells} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--splits", type=int, default=10, help="the most for each table")
    parser.add_argument("--set", action="append", help="only this table; may be repeated")
    parser.add_argument("--part", action="append", choices=PARTS, help="only this; may be repeated")
    options = parser.parse_args()
    sources = sorted(Path(config.__file__).parent.glob("*.py"))
    version = hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()[:12]
    cache = Path(".ablation_cache", f"{version}-{options.splits}")
    cache.mkdir(parents=True, exist_ok=True)
    tables = {
        (collection, name): table._replace(cases=table.cases[: options.splits])
        for collection, read in (data.COLLECTIONS | {"functions": data.functions}).items()
        for name, table in read(options.folder).items()
        if not options.set or name in options.set
    }
    parts = [WHOLE, *options.part] if options.part else list(PARTS)
    errors = Parallel(-1)(
        delayed(errors_by_part)(table, parts, cache / f"{re.sub(r'[^A-Za-z0-9]', '_', name)}.json")
        for (_, name), table in tables.items()
    )
    report(pd.DataFrame(errors, pd.MultiIndex.from_tuples(tables))[parts])


if __name__ == "__main__":
    main()
