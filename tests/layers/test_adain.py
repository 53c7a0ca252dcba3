import torch
from torch.testing import assert_close

from evenface.layers.adain import adain


def test_it_keeps_the_normalised_features_and_takes_the_styles_statistics():
    torch.manual_seed(0)
    x, style = torch.randn(2, 3, 5, 4), 3 * torch.randn(2, 3, 6, 6) + 2
    x_deviation, x_mean = torch.std_mean(x, (2, 3), keepdim=True)
    deviation, mean = torch.std_mean(style, (2, 3), keepdim=True)
    assert_close(adain(x, style), (x - x_mean) / x_deviation * deviation + mean, atol=1e-3, rtol=0)
    assert_close(adain(x, x), x)


def test_a_single_position_or_a_flat_map_has_a_finite_gradient():
    for x in torch.rand(2, 3, 1, 1), torch.ones(2, 3, 4, 4):
        result = adain(x.requires_grad_(), 2 * x)
        assert_close(result, 2 * x)
        assert torch.autograd.grad(result.sum(), x)[0].isfinite().all()
