from pathlib import Path

from evenface.faces.finder import face_weights
from evenface.layers.backbones import backbone_file, create_backbone
from evenface.recipes.loading import Overrides, load_recipe
from evenface.support.files import PathLike


def download(recipe: PathLike = "default", overrides: Overrides = ()) -> list[Path]:
    """Fill the cache with the face finder and a recipe's backbone, for use offline. Returns the cached files."""
    settings = load_recipe(recipe, overrides)
    files = [face_weights(fetch=True)]
    if settings.pretrained:
        files.append(backbone_file(settings.backbone))
        # Also proves that the weights load, and fetches those that are not on the hub.
        create_backbone(settings.backbone, image_size=settings.image_size, pretrained=True)
    return [Path(file) for file in files if file]
