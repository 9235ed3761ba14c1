import numpy as np

from glassnet.columns.prepare import prepare
from glassnet.columns.row_roles import RowRoles
from glassnet.fitting.config import CONFIGS
from glassnet.fitting.dataset import make_dataset
from glassnet.fitting.options import checked_options, with_knowledge
from glassnet.fitting.prior_knowledge import checked_knowledge

LOW = CONFIGS["low"]


def hills(X):
    return np.sin(2 * X[:, 0]) + X[:, 1] ** 2


def table(function=hills, rows=200, inputs=2, noise=0.1, seed=0):
    random = np.random.default_rng(seed)
    X = random.uniform(-2, 2, (rows, inputs))
    return X, function(X) + noise * random.normal(size=rows)


def rmse(model, X, y):
    return float(np.sqrt(np.mean((model.predict(X) - y) ** 2)))


def error_from_truth(model, function=hills, inputs=2):
    return rmse(model, *table(function, 1000, inputs, noise=0, seed=99))


def dataset(X, y, roles=None, validation=None, knowledge=None, **options):
    """The encoded rows at low effort, and the options that go with them."""
    prepared = prepare(X, y, partly_measured=True)
    known = checked_knowledge(prepared, **knowledge or {})
    options = with_knowledge(checked_options(n_jobs=1, **options), known, prepared.schema.task)
    return make_dataset(prepared, options, LOW, roles or RowRoles(), validation), options
