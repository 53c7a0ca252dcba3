"""The fairness paper's ablation that classifies the signature in place of the image."""

from typing import ClassVar

import numpy as np
import torch
from torch import Tensor

from evenface.detectors.base import DETECTORS
from evenface.detectors.plain import Plain
from evenface.layers.signature import drawn_orders, signature_maps


@DETECTORS.register("signature")
class SignatureClassifier(Plain):
    """The plain classifier on the spectrum of the shuffled image's residual.

    "Rethinking Individual Fairness in Deepfake Detection", Table 11.
    """

    refuses: ClassVar[dict[str, str]] = {"anchoring": "the paper classifies the signature without it"}

    def front_end(self, images: Tensor) -> Tensor:
        # The whole spectrum, mirrored half included, is square, as backbones expect.
        orders = drawn_orders if self.training else _one_order
        spectra = signature_maps(2 * images - 1, orders=orders, transform=torch.fft.fft2)
        return self.normalise(spectra / 255)


def _one_order(images: Tensor, patches: int) -> Tensor:
    """The same order for every image, so that a score never varies. NumPy keeps `RandomState`'s stream fixed."""
    order = np.random.RandomState(0).permutation(patches)
    return torch.tensor(order.tolist(), device=images.device).expand(images.shape[0], -1)
