import numpy as np
import pandas as pd
import pytest

import glassnet

RANDOM = np.random.default_rng(0)
DAYS = pd.Timestamp("2021-01-01") + pd.to_timedelta(np.arange(0, 1200, 5), "D")
X = pd.DataFrame({"day": DAYS.strftime("%m/%d/%Y"), "load": RANDOM.uniform(size=len(DAYS))})
NOISY = X["load"] + RANDOM.normal(0, 0.05, len(X))


def test_a_season_is_learnt_and_read_from_new_dates_in_the_same_order(tmp_path):
    glassnet.fit(X, NOISY + np.cos(DAYS.day_of_year / 58.13), effort="low").save(
        tmp_path / "m.json"
    )
    model = glassnet.load(tmp_path / "m.json")
    assert model.inputs == ["load", "day (day of year)"]
    new = pd.DataFrame({"day": ["01/07/2031", "07/01/2031"], "load": 0.5})
    assert model.predict(new) == pytest.approx([1.5, -0.5], abs=0.1)
    assert model.predict([[0.5, 7], [0.5, 182]]) == pytest.approx(model.predict(new))
    with pytest.raises(glassnet.InputError, match="trained on dates"):
        model.predict(new.assign(day=45_000))


def test_a_trend_is_judged_on_later_rows_and_a_useless_date_is_left_out():
    shuffled = RANDOM.permutation(len(X))
    model = glassnet.fit(X.iloc[shuffled], (NOISY + X.index / 100).iloc[shuffled], effort="low")
    assert "day (days)" in model.inputs
    assert "forward in time" in str(model)
    assert glassnet.fit(X, NOISY, effort="low").inputs == ["load"]


def test_an_input_with_a_period_has_no_ends():
    angles = pd.DataFrame({"angle": RANDOM.uniform(0, 360, 60)})
    model = glassnet.fit(angles, np.sin(np.radians(angles)).to_numpy(), periods={0: 360}, hidden=())
    assert not model.unfamiliar([-90, 270, 630]).any()
    assert not model.outside([-90, 270, 630]).any()
