"""The DnCNN denoiser (Zhang, Zuo, Chen, Meng, Zhang, IEEE TIP 2017), built to fit a weights file."""

import re
from pathlib import Path
from pickle import UnpicklingError

import torch
from safetensors import SafetensorError
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_weights

from evenface.support.errors import EvenfaceError


class DnCnn(nn.Module):
    """A stack of 3×3 convolutions that predicts the noise of an image in [0, 1]; grey or colour, of any depth."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        try:
            convolutions = _convolutions(torch.load(path, "cpu", weights_only=True))
            layers = [layer for convolution in convolutions for layer in (convolution, nn.ReLU())]
            self.noise = nn.Sequential(*layers[:-1]).requires_grad_(False)
            self.channels = convolutions[0].in_channels
            self(torch.zeros(1, 3, 8, 8))
        except OSError as error:
            raise EvenfaceError(f"The DnCNN weights {path} can't be read: {error.strerror}.") from None
        except (UnpicklingError, SafetensorError, EOFError, RuntimeError, LookupError, AttributeError):
            raise EvenfaceError(
                f"{path} doesn't hold the weights of a DnCNN. Give a state dict of its numbered layers, "
                "as a .pth or .safetensors file."
            ) from None

    def forward(self, images: Tensor) -> Tensor:
        """Denoise images in [−1, 1]."""
        planes = images.reshape(-1, self.channels, *images.shape[2:])
        return images - 2 * self.noise((planes + 1) / 2).reshape(images.shape)


def _convolutions(tensors: dict[str, Tensor]) -> list[nn.Conv2d]:
    """The layers named like `model.0.weight`, in order, with each batch norm merged into the one before."""
    layers: dict[int, dict[str, Tensor]] = {}
    for name, tensor in tensors.items():
        number, part = re.findall(r"(\d+)\.(\w+)$", name)[0]
        layers.setdefault(int(number), {})[part] = tensor.float()
    convolutions: list[nn.Conv2d] = []
    for _, layer in sorted(layers.items()):
        weight, bias = layer["weight"], layer.get("bias")
        if "running_mean" in layer:
            last = convolutions[-1]
            last.weight, last.bias = fuse_conv_bn_weights(
                last.weight, last.bias, layer["running_mean"], layer["running_var"], 1e-5, weight, bias
            )
        else:
            convolutions.append(nn.Conv2d(weight.shape[1], len(weight), 3, padding=1, bias=bias is not None))
            convolutions[-1].load_state_dict(layer)
    return convolutions
