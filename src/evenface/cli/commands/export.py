from pathlib import Path
from typing import Annotated

from typer import Argument

from evenface.cli import options
from evenface.cli.plugins import use_plugins
from evenface.support.progress import printable


def command(
    out: Annotated[Path, Argument(metavar="OUT.onnx", help="The file to write.")],
    model: options.ModelFile = None,
    plugins: options.Plugins = None,
) -> None:
    """Write a model as an ONNX file, checked against PyTorch."""
    from evenface.api.export import export

    use_plugins(plugins)
    print(printable(str(export(out, model=model))))
