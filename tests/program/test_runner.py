"""The kernels' predictions against NumPy's, and the choice between the two."""

import os
import pickle
import sys
import threading
import time
import tracemalloc

import numpy as np
import pytest
from exporters.cases import BUILDERS, SAMPLES, WITH_ERROR_BARS, case, curve, labelled, sample
from kernels.agreement import check_prediction
from network.cases import KINDS, random_case

import glassnet
from glassnet import InputError, Model, Network
from glassnet.kernels.interpreter import FUNCTION_CODES
from glassnet.model.model import state_of, without_notes
from glassnet.program import runner
from glassnet.program.functions import FUNCTIONS
from glassnet.program.runner import Runner


@pytest.fixture(autouse=True)
def _a_fresh_process(monkeypatch):
    monkeypatch.setattr(Runner, "kernels_are_loaded", False)


def by_both_engines(work):
    Runner.kernels_are_loaded = False
    in_numpy = work()
    assert not Runner.kernels_are_loaded
    Runner.kernels_are_loaded = True
    return in_numpy, work()


def answers(model, X):
    found = [model.jacobian(X)]
    if model.task == "classification":
        probabilities = model.predict_proba(X)
        return found + (probabilities if isinstance(probabilities, list) else [probabilities])
    found.append(model.predict(X))
    if state_of(model).has("std"):
        found += [model.std(X), *model.interval(X, 0.8)]
    if state_of(model).has("curve_std"):
        found += model.interval(X, noise=False)
    return found


def assert_engines_agree(model, rows):
    model = without_notes(Model(state_of(model)))
    X = labelled(model, sample(model, max(rows, 4))[:rows])
    for expected, found in zip(*by_both_engines(lambda: answers(model, X)), strict=True):
        assert found.shape == expected.shape
        assert np.abs(found - expected).max(initial=0) <= 1e-10 * np.abs(expected).max(initial=0)


@pytest.mark.parametrize("rows", [1, 41])
@pytest.mark.parametrize("name", BUILDERS | WITH_ERROR_BARS)
def test_the_engines_agree_on_every_operation_and_transform(name, rows):
    assert_engines_agree(case(name), rows)


@pytest.mark.parametrize("path", sorted(SAMPLES.glob("*.model.json")), ids=lambda path: path.stem)
def test_the_engines_agree_on_stored_models(path):
    assert_engines_agree(glassnet.load(path), 37)


@pytest.mark.parametrize("kind", KINDS, ids="-".join)
def test_the_engines_agree_on_every_kind_of_network(kind):
    for seed in range(4):
        check_prediction(random_case(kind, seed))


def test_the_kernels_have_every_function():
    assert set(FUNCTION_CODES) == set(FUNCTIONS)


def test_the_logistic_keeps_its_digits_far_out_in_its_tail():
    network, z = Network([1, 1, 1], "logistic"), np.linspace(-300, 0, 601)
    network.parameters = [1, 0, 1, 0]
    Runner.kernels_are_loaded = True
    found = Model.from_network(network).predict(z)
    assert found == pytest.approx(np.exp(z) / (1 + np.exp(z)), rel=1e-13, abs=0)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_fork_waits_until_the_kernels_are_loaded(monkeypatch):
    from glassnet.program import assembly

    begun, loaded, build = threading.Event(), threading.Event(), assembly.CompiledProgram

    def slow_to_load(results):
        begun.set()
        time.sleep(0.2)
        compiled = build(results)
        loaded.set()
        return compiled

    monkeypatch.setattr(assembly, "CompiledProgram", slow_to_load)
    Runner.kernels_are_loaded = True
    (thread := threading.Thread(target=curve().predict, args=([0.5],))).start()
    begun.wait()
    if not (child := os.fork()):
        os._exit(not (loaded.is_set() and len(curve().predict([0.5]))))
    thread.join()
    assert os.waitpid(child, 0)[1] == 0


def test_numpy_serves_where_numba_cannot_be_imported(monkeypatch):
    expected, Runner.kernels_are_loaded = curve().predict([0.5]), True
    monkeypatch.setitem(sys.modules, "glassnet.program.assembly", None)
    assert curve().predict([0.5]) == expected


@pytest.mark.parametrize("loaded", [False, True])
def test_no_rows_and_rows_that_overflow(loaded):
    Runner.kernels_are_loaded = loaded
    model = curve(scale=1e-10, net=Network([1, 1]))
    assert model.predict(np.empty((0, 1))).shape == (0,)
    with np.errstate(over="ignore"), pytest.raises(InputError, match=r"1\.e\+300.*too extreme"):
        model.predict([0.0, 1e300])


def test_the_kernels_are_loaded_for_many_rows_or_many_calls():
    network, X = Network([2, 300, 300, 1]), np.zeros((50_000, 2))
    Model.from_network(network).predict(X[:1000])
    assert not Runner.kernels_are_loaded
    Model.from_network(network).predict(X)
    assert Runner.kernels_are_loaded

    Runner.kernels_are_loaded, model = False, Model.from_network(Network([2, 1]))
    calls = next(n for n in range(10**5) if len(model.predict(X[:1])) and Runner.kernels_are_loaded)
    assert calls > 100


@pytest.mark.parametrize("loaded", [False, True])
def test_threads_change_nothing_and_the_input_is_left_alone(loaded, monkeypatch):
    Runner.kernels_are_loaded = loaded
    model = case("constant_noise")
    X = sample(model, 9000)
    X.flags.writeable = False
    alone = answers(model, X)
    monkeypatch.setattr(runner, "_TASK_WORK", 1e5)
    model = pickle.loads(pickle.dumps(model))
    for expected, found, last in zip(alone, answers(model, X), answers(model, X[-9:]), strict=True):
        assert found == pytest.approx(expected, rel=1e-13)
        assert found[-9:] == pytest.approx(last, rel=1e-12)


def test_memory_beyond_the_outputs_does_not_grow_with_the_rows():
    model = Model.from_network(Network([20, 3, 1]))

    def peak(rows):
        X = np.zeros((rows, 20))
        tracemalloc.start()
        outputs = model.predict(X)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most - outputs.nbytes

    assert peak(200_000) < peak(20_000) + 50_000
