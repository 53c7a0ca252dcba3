import json
import shutil
import sys
import textwrap
from typing import Annotated

from typer import Argument

import evenface
from evenface.cli.options import Json, Plugins
from evenface.support.progress import printable


def command(
    kind: Annotated[str | None, Argument(help="Only this: detectors, add-ons, recipes, studies or layouts.")] = None,
    as_json: Json = False,
    plugins: Plugins = None,
) -> None:
    """Show the detectors, add-ons, recipes, studies and layouts."""
    lists = evenface.list(kind, plugins=plugins or ())
    if as_json:
        print(json.dumps(lists))
    else:
        print(printable("\n\n".join(_section(title, entries) for title, entries in lists.items())))


def _section(title: str, entries: dict[str, str]) -> str:
    indent = 4 + max(map(len, entries), default=0)
    # In a pipe each entry keeps to one line, for grep.
    width = max(shutil.get_terminal_size().columns, indent + 20) if sys.stdout.isatty() else sys.maxsize
    rows = (f"  {name}".ljust(indent) + text for name, text in entries.items())
    return "\n".join([title.capitalize(), *(textwrap.fill(row, width, subsequent_indent=" " * indent) for row in rows)])
