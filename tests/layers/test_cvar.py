import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from evenface.layers.cvar import cvar, group_cvar

alphas = st.floats(0.01, 1)


def by_definition(losses, alpha):
    # The function is piecewise linear in the threshold, so its minimum lies at one of the losses.
    return min(cut + sum(max(loss - cut, 0) for loss in losses) / (alpha * len(losses)) for cut in losses)


@pytest.mark.parametrize(("alpha", "value"), [(1, 3), (0.9, 29 / 9), (0.5, 4.2), (0.2, 5), (0.01, 5)])
def test_known_values(alpha, value):
    assert cvar(torch.tensor([2.0, 5, 1, 4, 3]), alpha).item() == pytest.approx(value)


@given(st.lists(st.tuples(st.floats(0, 10), st.integers(0, 3)), min_size=1, max_size=12), alphas, alphas)
def test_the_closed_forms_equal_the_definition(rows, inner, outer):
    losses, groups = zip(*rows, strict=True)
    each = [by_definition([loss for loss, g in rows if g == group], inner) for group in set(groups)]
    assert cvar(torch.tensor(losses), inner).item() == pytest.approx(by_definition(losses, inner), abs=1e-4)
    value = group_cvar(torch.tensor(losses), torch.tensor(groups), 5, inner, outer)
    assert value.item() == pytest.approx(by_definition(each, outer), abs=1e-4)


def test_a_group_of_one_keeps_its_gradient():
    losses = torch.tensor([1.0, 2, 9], requires_grad=True)
    group_cvar(losses, torch.tensor([0, 0, 2]), 3, 0.9, 0.5).backward()
    assert losses.grad.tolist() == pytest.approx([0, 0, 1])
