"""Conditional value at risk: the mean of the worst share of some losses, in closed form."""

from typing import Annotated

import torch
from pydantic import Field
from torch import Tensor

Alpha = Annotated[float, Field(gt=0, le=1)]
"""The type of a setting that holds a CVaR's share."""


def cvar(losses: Tensor, alpha: float) -> Tensor:
    """The mean of the largest `alpha` share of `losses`; the one on the boundary counts in part."""
    return _cvar_among(losses, torch.ones_like(losses, dtype=torch.bool), alpha)


def group_cvar(losses: Tensor, groups: Tensor, group_count: int, inner: float, outer: float) -> Tensor:
    """CVaR at `outer` of each group's CVaR at `inner`. Every group in the batch counts once."""
    members = groups == torch.arange(group_count, device=groups.device)[:, None]
    return _cvar_among(_cvar_among(losses, members, inner), members.any(1), outer)


def _cvar_among(losses: Tensor, members: Tensor, alpha: float) -> Tensor:
    """The CVaR of the losses that each row of `members` marks; 0 where it marks none."""
    losses, order = losses.sort(descending=True)
    members = members[..., order].to(losses.dtype)
    worst = alpha * members.sum(-1, keepdim=True)
    ahead = members.cumsum(-1) - members
    weights = members * (worst - ahead).clamp(0, 1) / worst.clamp(min=1e-12)
    return (weights * losses).sum(-1)
