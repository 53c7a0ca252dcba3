"""From the wide crop to the square that one model sees."""

import numpy as np
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor

from evenface.faces.align import CROP_SIDE
from evenface.recipes.settings import Window


def cut_window(crops: Tensor, window: Window, image_size: int) -> Tensor:
    """uint8 N×H×W×3 wide crops as N×3×S×S in [0, 1]."""
    images = crops.permute(0, 3, 1, 2)
    if images.shape[2:] != (CROP_SIDE, CROP_SIDE):
        images = resize(images.float(), CROP_SIDE)
    images = images[:, :, window.y : window.y + window.side, window.x : window.x + window.side]
    return resize(images.float(), image_size) / 255


def resize(images: Tensor, side: int) -> Tensor:
    if images.shape[2:] == (side, side):
        return images
    return F.interpolate(images, (side, side), mode="bilinear", antialias=True)


def window_points(points: NDArray[np.float32], window: Window, image_size: int) -> NDArray[np.float32]:
    """Points of the wide crop, in pixels of the model's input."""
    return ((points - (window.x, window.y) + 0.5) * image_size / window.side - 0.5).astype(np.float32)
