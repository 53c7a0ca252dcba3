"""A constant map added to a layer's output: all that is left of anchoring in a saved model."""

from torch import Tensor, nn

OFFSET = "offset"
"""The map is saved under the layer's name plus this."""


def set_offset(layer: nn.Module, offset: Tensor) -> None:
    if not hasattr(layer, OFFSET):
        layer.register_forward_hook(_add_offset)
    layer.register_buffer(OFFSET, offset)


def _add_offset(layer: nn.Module, _inputs: tuple[Tensor, ...], output: Tensor) -> Tensor:
    return output + getattr(layer, OFFSET).to(output.dtype)
