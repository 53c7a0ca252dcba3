from typing import Annotated

from typer import Argument

import evenface
from evenface.cli.options import Overrides
from evenface.support.progress import say


def command(
    recipe: Annotated[str, Argument(help="The recipe whose backbone to fetch.")] = "default",
    overrides: Overrides = None,
) -> None:
    """Fill the cache, for use offline."""
    for file in evenface.download(recipe, overrides or ()):
        print(file)
    say("Ready for use offline.")
