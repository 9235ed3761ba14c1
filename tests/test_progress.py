import numpy as np
import pytest

import glassnet

X = np.linspace(0, 3, 12)
WORK = {
    "fit": lambda **given: glassnet.fit(X, np.sin(X), effort="low", hidden=2, networks=1, **given),
    "sweep": lambda **given: glassnet.sweep(X, np.sin(X), solver="lm", epochs=2, seeds=2, **given),
    "suggest": lambda **given: glassnet.suggest(X, np.sin(X), "maximize", **given),
}


@pytest.mark.parametrize("work", WORK.values(), ids=WORK)
def test_true_draws_one_line_that_ends_full(work, capsys):
    work(progress=False)
    assert "%" not in capsys.readouterr().err
    work(progress=True)
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert err.split("\r")[-1].startswith(f"[{'#' * 24}] 100%")
    with pytest.raises(glassnet.InputError, match="progress must be"):
        work(progress="yes")
