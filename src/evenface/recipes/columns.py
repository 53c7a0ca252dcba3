"""The type of a setting that names columns of the manifest."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field


def _as_typed(value: Any) -> Any:
    """`gender`, `gender,race` and `[Gender, Race]` all name columns, which a manifest holds in lower case."""
    names = value.split(",") if isinstance(value, str) else value
    if not isinstance(names, list | tuple):
        return value
    return tuple(dict.fromkeys(str(name).strip().lower() for name in names))


Columns = Annotated[tuple[str, ...], Field(min_length=1), BeforeValidator(_as_typed)]
