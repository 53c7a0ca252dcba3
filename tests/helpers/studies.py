"""Tiny stand-ins for the public datasets, and studies at the smallest size."""

import yaml
from helpers.datasets import prepared_manifest, read_rows

from evenface.data.tables import read_table, write_table

METHODS = ("Deepfakes", "Face2Face", "FaceSwap", "NeuralTextures")
TINY = {"backbone": "test_efficientnet", "pretrained": False, "image_size": 32, "batch_size": 4, "steps": 1}
SCALE = {"seeds": 1, "robustness_faces": 6, "picture_faces": 6, "landscape_points": 3, "triplets": 4}


def public_datasets(folder):
    """Manifests by name. In FF++ each fake's donor is the next person."""
    shapes = {
        "ffpp": ({"train": 4, "val": 1, "test": 2}, METHODS),
        "wilddeepfake": ({"train": 2, "val": 1, "test": 2}, ("wild",)),
        "dfdc": ({"test": 2}, ("dfdc",)),
        "portraits": ({"": 3}, ()),
    }
    manifests = {
        name: prepared_manifest(folder / name, people=people, methods=methods, frames=1, dataset=name, seed=seed)
        for seed, (name, (people, methods)) in enumerate(shapes.items())
    }
    rows = read_table(manifests["ffpp"])
    donors = rows["source"].map(lambda source: f"person{(int(source) + 1) % 7:03}")
    write_table(rows.assign(donor=donors.where(rows["label"] == "fake", "")), manifests["ffpp"])
    return manifests


def write_study(path, **study):
    path.write_text(yaml.safe_dump(study, sort_keys=False), encoding="utf-8")
    return path


def cells(result, table):
    """A table's records by row, test set and measure."""
    return {(cell["row"], cell["test"], cell["measure"]): cell for cell in result.tables[table]}


def arguments(settings):
    return [f"{key}={value}" for key, value in settings.items()]


def run_folders(out, study):
    return {row["run"]: row["folder"] for row in read_rows(out / f"{study}-results" / "runs.list.csv")}
