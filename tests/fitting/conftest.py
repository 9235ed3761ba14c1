import pytest
from fitting.simulated import LOW, dataset, table

from glassnet.fitting.recipe import run_recipe
from glassnet.fitting.training import TrainingPool


@pytest.fixture(scope="session")
def hills_run():
    """One run of the recipe, whose parts many tests look at."""
    data, options = dataset(*table())
    return data, run_recipe(data, options, LOW, TrainingPool(options, LOW))
