from pathlib import Path
from typing import Annotated

from typer import Option

from evenface.cli import options
from evenface.support.progress import say


def command(
    report: Annotated[Path, Option(help="Where to write the report.")] = Path("evenface-demo.html"),
    json: options.Json = False,
    model: options.ModelFile = None,
    false_alarm_rate: options.FalseAlarmRate = 0.01,
    device: options.Device = None,
    face_model: options.FaceModel = None,
) -> None:
    """Scan a genuine sample photo and a forgery made from it on the spot."""
    from evenface.api.demo import demo
    from evenface.cli.scan_output import print_results
    from evenface.model.model import Model

    opened = Model.open(model, device=device)
    say("Scanning a sample photo, then an easy forgery of it. Real deepfakes are harder to catch.")
    results = demo(report=report, model=opened, false_alarm_rate=false_alarm_rate, face_model=face_model)
    print_results(results, opened, as_json=json)
