"""What every page shares: the templates, with all text escaped, and pictures carried inside the page.

A template in `templates/` extends `base.html` and fills its blocks `title`, `content` and, for rules of its
own, `style`.
"""

import base64
import io
from functools import cache
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from numpy.typing import NDArray
from PIL import Image

from evenface.support.files import PathLike, write_text


def data_uri(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def picture_uri(pixels: NDArray[np.uint8] | Image.Image, side: int | None = None) -> str:
    """An RGB picture as a JPEG for an `img` tag, shrunk to at most `side` pixels each way."""
    picture = Image.fromarray(np.asarray(pixels))  # a new image, so that no metadata travels with it
    if side:
        picture.thumbnail((side, side))
    picture.save(encoded := io.BytesIO(), "JPEG", quality=88)
    return data_uri(encoded.getvalue(), "image/jpeg")


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("evenface.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["picture"] = picture_uri
    return environment


def render_page(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


def write_page(target: PathLike, template: str, **values: Any) -> None:
    write_text(target, render_page(template, **values))
