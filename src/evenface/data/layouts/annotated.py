"""Face pictures listed in tables with their demographic groups: AI-Face, and the fairness papers' crops."""

import re
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from evenface.data.layouts.download import Download
from evenface.data.layouts.locating import locate_pictures
from evenface.data.tables import parse_labels, read_table
from evenface.support.errors import EvenfaceError
from evenface.support.progress import say

RACES = ("asian", "white", "black", "other")
FFPP_METHODS = ("", "Deepfakes", "Face2Face", "FaceSwap", "NeuralTextures", "FaceShifter")
AGES = ("child", "youth", "adult", "middle-aged", "senior")
FAMILY = r"(?i)(?:^|/)(deepfakes|GANs|DMs|Real)/([^/]+)/"


def read_ai_face(download: Download) -> pd.DataFrame:
    parts = []
    for file, table in _tables(download, r"/(train|test)\.csv$", "image path", "target"):
        family = table["image path"].str.replace("\\", "/", regex=False).str.extract(FAMILY).fillna("")
        fake = parse_labels(table["target"], file)
        kinds = family[0].str.lower().map({"deepfakes": "altered", "gans": "generated", "dms": "generated"})
        columns = {
            "path": table["path"],
            "label": fake,
            "split": file.stem.lower(),
            "dataset": "ai-face",
            "method": family[1].where(fake == 1, ""),
            "kind": kinds.where(fake == 1, ""),
        }
        table = table.rename(columns=lambda name: re.sub("^(ground truth|predicted) ", "", name))
        parts.append(pd.DataFrame(columns | (_groups_v1(table) if "race" in table else _groups_v2(table))))
    if not parts:
        return pd.DataFrame()
    rows = pd.concat(parts, ignore_index=True)
    if "age_code" in rows:
        rows["age"] = _ages(rows.pop("age_code"))
    return rows


def _groups_v1(table: pd.DataFrame) -> dict[str, pd.Series]:
    names = {"gender": ("female", "male"), "age": ("young", "middle-aged", "senior", "other"), "race": RACES}
    return {column: _named(table[column], names[column]) for column in names if column in table}


def _groups_v2(table: pd.DataFrame) -> dict[str, pd.Series]:
    groups = {"gender": _named(table["gender"], ("female", "male"))} if "gender" in table else {}
    if "intersection" in table:
        groups["skin_tone"] = _named(table["intersection"], ("light", "medium", "dark") * 2)
    elif "skin tone" in table:
        groups["skin_tone"] = _named(table["skin tone"], ("", *["light"] * 3, *["medium"] * 3, *["dark"] * 4))
    return groups | ({"age_code": table["age"]} if "age" in table else {})


def _ages(codes: pd.Series) -> pd.Series:
    """The publisher's table counts 0, 1, 3, 4, 5 and its loader 0 to 4. Only a 2 or a 5 tells which a file uses."""
    telling = set(pd.to_numeric(codes, errors="coerce")) & {2, 5}
    if len(telling) != 1:
        return codes
    return _named(codes, AGES if 2 in telling else (*AGES[:2], "", *AGES[2:]))


def read_fairness_crops(download: Download) -> pd.DataFrame:
    parts = []
    for file, table in _tables(download, r"/((real|fake)(train|val)|[^/]*test)\.csv$", "img_path", "label"):
        columns = {
            "path": table["path"],
            "label": parse_labels(table["label"], file),
            "split": next(split for split in ("train", "val", "test") if file.stem.lower().endswith(split)),
            "dataset": file.parent.name,
            "cropped": "true",
        }
        # The publisher describes `iswhite` and `isblack` in two opposite orders, so only this column is trusted.
        if "intersec_label" in table:
            columns["gender"] = _named(table["intersec_label"], ("male",) * 4 + ("female",) * 4)
            columns["race"] = _named(table["intersec_label"], RACES * 2)
        if "spe_label" in table:
            columns["method"] = _named(table["spe_label"], FFPP_METHODS)
        parts.append(pd.DataFrame(columns))
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()


def _named(codes: pd.Series, names: tuple[str, ...]) -> pd.Series:
    """Each code's name. A code that has none stays as it is."""
    return pd.to_numeric(codes, errors="coerce").map(dict(enumerate(names))).fillna(codes).astype(str)


def _tables(download: Download, pattern: str, paths: str, labels: str) -> Iterator[tuple[Path, pd.DataFrame]]:
    """Each table that has these columns, cut to the pictures present, with where they are as `path`."""
    files = [file for file in download.paths(pattern) if _has_column(file, paths)]
    if not files:
        return
    tables = {file: read_table(file, required=(paths, labels)) for file in files}
    found = locate_pictures(download, (path for table in tables.values() for path in table[paths].tolist()))
    if not found:
        raise EvenfaceError(
            f"None of the pictures that {files[0]} lists is under {download.root}. "
            "Put the tables in the folder that holds the pictures, or link that folder into theirs."
        )
    for file, table in tables.items():
        table["path"] = table[paths].map(found)
        if absent := table["path"].isna().sum():
            say(f"{absent:,} of the pictures that {file} lists are not in this copy.")
        yield file, table.dropna(subset="path")


def _has_column(file: Path, column: str) -> bool:
    with file.open("rb") as table:
        return column.encode() in table.read(4096).lower()
