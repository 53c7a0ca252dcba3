import pytest

from evenface.recipes.settings import Recipe
from evenface.training.optimiser import learning_rate


@pytest.mark.parametrize(
    ("settings", "rates"),
    [
        ({}, [1, 1, 1, 1, 1, 1]),
        ({"schedule": "step", "decay_every": 1 / 3}, [1, 1, 0.5, 0.5, 0.25, 0.25]),
        ({"schedule": "linear", "decay_every": 0.5}, [1, 1, 1, 1, 2 / 3, 1 / 3]),
        ({"schedule": "cosine", "warmup": 0.5}, [1 / 3, 2 / 3, 1, 1, 0.75, 0.25]),
        ({"schedule": "cosine", "decay_every": 0.5, "min_lr": 0.2}, [1, 0.8, 0.4, 1, 0.8, 0.4]),
    ],
)
def test_rates(settings, rates):
    assert [learning_rate(Recipe(lr=1, **settings), step, 6) for step in range(6)] == pytest.approx(rates)
