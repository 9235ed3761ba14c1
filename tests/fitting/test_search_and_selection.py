import numpy as np
from fitting.simulated import LOW, dataset, table

from glassnet.fitting import training
from glassnet.fitting.candidates import Candidate
from glassnet.fitting.recipe import run_recipe
from glassnet.fitting.selection import WeightBudget, apportion_networks
from glassnet.fitting.splits import held_out_rows
from glassnet.solvers.settings import Settings


def test_the_search_drops_candidates_but_keeps_the_simple_ones(hills_run):
    search = hills_run[1].cross_validation.search
    simple = [result.candidate.simple for result in search.survivors]
    assert sum(simple) == 2 < len(simple) <= 3 + LOW.survivors
    assert all(len(result.networks) == len(search.folds) for result in search.survivors)


def test_no_network_is_scored_on_a_row_that_it_learnt(hills_run):
    data, result = hills_run
    search = result.cross_validation.search
    for fold, (trained,) in zip(search.folds, search.survivors[-1].networks, strict=True):
        assert trained.rows + len(trained.test_sums) == len(data.rows)
        assert set(fold.train).isdisjoint(fold.test)


def test_the_selections_loss_is_that_of_its_predictions(hills_run):
    data, result = hills_run
    search, selection, _ = result.cross_validation
    errors = selection.predictions - data.targets.values[held_out_rows(search.folds)]
    np.testing.assert_allclose(selection.loss, np.mean(errors**2))
    np.testing.assert_allclose(sum(chosen.weight for chosen in selection.chosen), 1)


def test_the_final_networks_learn_from_every_row(hills_run):
    data, result = hills_run
    rows = {trained.rows for ensemble in result.ensembles for trained in ensemble.networks}
    assert rows == {len(data.rows)}
    assert len(result.blend.members(result.blend.inputs)) <= LOW.networks


def test_networks_go_by_weight_while_the_budget_lasts():
    linear, small, large = (Candidate(own, "tanh", Settings("adam")) for own in [(), (2,), (9,)])
    budget = WeightBudget(16, 130, False, {linear: 3, small: 10, large: 100})
    assert apportion_networks([linear, small, large], np.array([0.5, 0.3, 0.2]), budget) == [
        1,
        2,
        1,
    ]


def test_a_stop_within_the_first_rung_keeps_the_folds_that_were_done(monkeypatch):
    data, options = dataset(*table(rows=50))
    train_network, trained = training.train_network, []

    def stop_after_a_while(data, task, config, seed, signals):
        trained.append(train_network(data, task, config, seed, signals))
        signals.stop |= len(trained) == 18
        return trained[-1]

    monkeypatch.setattr(training, "train_network", stop_after_a_while)
    result = run_recipe(data, options, LOW, training.TrainingPool(options, LOW))
    assert 1 < len(result.cross_validation.search.folds) < len(result.plan.folds)
    assert any(ensemble.candidate.hidden for ensemble in result.ensembles)
