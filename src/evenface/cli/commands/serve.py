from typing import Annotated

from typer import Option

from evenface.cli import options
from evenface.cli.plugins import use_plugins


def command(
    port: Annotated[int, Option(help="0 picks a free one.")] = 8000,
    host: Annotated[str, Option(help="The address to listen on. Any but loopback needs a token.")] = "127.0.0.1",
    token: Annotated[
        str | None, Option(help="A secret that clients send as a bearer token. [default: $EVENFACE_TOKEN]")
    ] = None,
    max_upload_mb: Annotated[float, Option(help="The largest file that is accepted.")] = 500,
    queue: Annotated[int, Option(help="How many files may be in hand at once. More get a 503.")] = 32,
    model: options.ModelFile = None,
    false_alarm_rate: options.FalseAlarmRate = 0.01,
    frames: options.Frames = 32,
    device: options.Device = None,
    precision: options.Precision = "auto",
    face_model: options.FaceModel = None,
    plugins: options.Plugins = None,
) -> None:
    """Serve a web page and an HTTP API for scanning."""
    from evenface.api.serve import serve

    use_plugins(plugins)
    serve(
        host=host,
        port=port,
        token=token,
        max_upload_mb=max_upload_mb,
        queue=queue,
        model=model,
        false_alarm_rate=false_alarm_rate,
        frames=frames,
        device=device,
        precision=precision,
        face_model=face_model,
    )
