"""An audit's result as tables of text, which the terminal and the page both show."""

from collections.abc import Iterator
from dataclasses import dataclass

from evenface.auditing.figures import SMALL_GROUP, Figures, pools_frames
from evenface.auditing.wording import (
    FIGURE_NAMES,
    NOTHING,
    alteration,
    column_name,
    counted,
    decimal,
    difference_writer,
    percent,
    span,
    writer,
)
from evenface.metrics.detection import FIXED_FPRS

GAP_NAMES = {
    "g_fpr": "Largest gap in false alarms (G_FPR)",
    "g_tpr": "Largest gap in misses",
    "f_meo": "The larger of those two (F_MEO)",
    "f_oae": "Largest gap in accuracy (F_OAE)",
    "f_dp": "Largest gap in faces flagged (F_DP)",
    "g_auc": "Largest gap in AUC (G_AUC)",
    "f_fpr": "Summed gaps from the pooled false alarms (F_FPR)",
    "f_eo": "Summed gaps from the pooled false alarms and misses (F_EO)",
}


@dataclass(frozen=True)
class Cell:
    text: str
    detail: str = ""


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[Cell]]
    note: str = ""


def _figure(figures: Figures, name: str, *, count: bool = True, interval: bool = True) -> Cell:
    """A figure with its count, and its interval as the detail."""
    if (value := figures.get(name)) is None:
        return Cell(NOTHING)
    counts, bounds = figures.get("counts", {}).get(name), figures["intervals"].get(name)
    text = writer(name)(value) + (f" ({counts[0]:,}/{counts[1]:,})" if count and counts else "")
    return Cell(text, span(bounds, writer(name)) if bounds and interval else "")


def _spread_out(cell: Cell) -> list[Cell]:
    return [Cell(cell.text), Cell(cell.detail)]


def main_tables(result: Figures) -> Iterator[Table]:
    yield detection(result)
    yield from (groups(result, column) for column in shown_columns(result))
    yield individual(result)
    if result["robustness"]:
        yield robustness(result["robustness"], brief=True)


def shown_columns(result: Figures) -> list[str]:
    """A single group would only repeat the overall figures."""
    return [column for column, named in result["by"].items() if len(named) > 1]


def detection(result: Figures) -> Table:
    levels = {"Per face": result} | ({"Per video": result["video"]} if pools_frames(result) else {})

    def cells(figures: Figures, name: str) -> list[Cell]:
        if name in FIXED_FPRS and figures[name] is None:
            return [Cell(NOTHING), Cell(f"needs {1 / FIXED_FPRS[name]:,.0f} genuine")]
        return _spread_out(_figure(figures, name))

    names = [
        name
        for name in FIGURE_NAMES
        if name != "video_auc" and (result[name] is not None or (name in FIXED_FPRS and result["auc"] is not None))
    ]
    rows = [[Cell(FIGURE_NAMES[n]), *(cell for level in levels.values() for cell in cells(level, n))] for n in names]
    header = ["Figure", *(heading for level in levels for heading in (level, "95% interval"))]
    promised = result["promised_false_alarm_rate"]
    note = f"Promised false alarms: {percent(promised)}. " if promised and result["threshold"] is not None else ""
    skipped, units = counted(result["skipped"], "file"), counted(result["units"], "independent case")
    note += f"{skipped} skipped. The intervals rest on {units} (people, videos or photos)."
    return Table("Detection", header, rows, note)


def groups(result: Figures, column: str) -> Table:
    named = result["by"][column]
    wanted = ["false_alarm_rate", "miss_rate", "auc", *(["video_auc"] if pools_frames(result) else [])]
    names = [name for name in wanted if any(group[name] is not None for group in named.values())]
    rows = [
        [
            Cell(name, "small group" if group["small"] else ""),
            *(_figure(group, figure) for figure in names),
            Cell(f"{group['faces']:,}"),
            Cell(f"{group['skipped']:,}"),
        ]
        for name, group in named.items()
    ]
    notes = ["Under each figure is its 95% interval."]
    if any(group["small"] for group in named.values()):
        notes.append(f"A small group has under {SMALL_GROUP} independent genuine or forged cases.")
    if column == "method":
        notes.append("A method's AUC sets its forgeries against the genuine faces of their dataset.")
    fairness = result["group_fairness"].get(column, {})
    for label, kind, gap in (("genuine", "false alarms", "g_fpr"), ("forged", "misses", "g_tpr")):
        if fairness.get(gap) is not None and (lacking := fairness[f"without_{label}"]):
            notes.append(f"Left out of the gaps in {kind}, having no {label} faces: {', '.join(lacking)}.")
    header = ["Group", *(FIGURE_NAMES[name] for name in names), "Faces", "Skipped"]
    return Table(f"By {column_name(column)}", header, rows, " ".join(notes))


def gaps(result: Figures, column: str) -> Table:
    measures = result["group_fairness"].get(column, {})
    rows = [
        [Cell(title), *_spread_out(_figure(measures, name))]
        for name, title in GAP_NAMES.items()
        if measures.get(name) is not None
    ]
    return Table(f"Gaps by {column_name(column)}", ["Measure (lower is fairer)", "Value", "95% interval"], rows)


def individual(result: Figures) -> Table:
    measures = result["individual_fairness"]
    points = {"At its threshold": measures} | (
        {"At equal error rates": measures["at_equal_error"]} if measures["at_equal_error"] else {}
    )

    def row(title: str, cells: list[Cell]) -> list[Cell]:
        return [Cell(title), *cells, *[Cell("")] * (len(points) - len(cells))]

    def worst(served: Figures | None) -> Cell:
        return (
            Cell(percent(served["false_alarm_rate"]), f"by chance {percent(served['by_chance'])}")
            if served
            else Cell(NOTHING)
        )

    rows = [
        row(
            "Look-alikes with the other verdict",
            [_figure(p, "neighbour_disagreement", count=False) for p in points.values()],
        ),
        row("Verdicts flipped by a harmless edit", [_figure(p, "flip_rate") for p in points.values()]),
        row("False alarms of the worst-served tenth", [worst(p["worst_served"]) for p in points.values()]),
        row("L* (signature distance)", [_figure(measures, "l_star")]),
        row("L_naive (pixel distance)", [_figure(measures, "l_naive")]),
        row("Standard deviation of the logits", [Cell(decimal(measures["logit_sd"]))]),
    ]
    if measures["faces"]:
        note = (
            f"Lower is fairer. Pictures were compared for {counted(measures['faces'], 'face')}. "
            "L* and L_naive shrink with the logits' deviation even if no verdict changes."
        )
    else:
        note = "The measures that compare pictures were not taken."
    measured = [cells for cells in rows if any(cell.text not in (NOTHING, "") for cell in cells[1:])]
    return Table("Individual fairness", ["Measure", *points], measured, note)


def robustness(measured: Figures, *, brief: bool = False) -> Table:
    """A `brief` one fits a terminal: it has no intervals, losses or gaps."""
    clean = measured["clean"]
    levels = [("Unaltered", clean)] + [
        (alteration(kind, level["level"]), level) for kind, steps in measured["alterations"].items() for level in steps
    ]
    names = [name for name in ("false_alarm_rate", "miss_rate", "accuracy", "auc") if clean[name] is not None]
    fairness = {
        "neighbour_disagreement": "Look-alikes differing",
        "l_star": "L*",
        "logit_sd": "Logits' deviation",
    }
    columns = [column for column, gap in clean["group_fairness"].items() if gap["g_fpr"] is not None]
    if brief:
        fairness, columns = dict([*fairness.items()][:1]), []
    rows = [
        [
            Cell(title),
            *(_figure(level, name, count=False, interval=not brief) for name in names),
            *(_figure(level["individual_fairness"], name, count=False, interval=False) for name in fairness),
            *(_figure(level["group_fairness"][column], "g_fpr", interval=False) for column in columns),
        ]
        for title, level in levels
    ]
    header = [
        "Alteration",
        *(FIGURE_NAMES[name] for name in names),
        *fairness.values(),
        *(f"False-alarm gap by {column_name(column)}" for column in columns),
    ]
    return Table("Robustness", header, rows, f"On {clean['genuine']:,} genuine and {clean['forged']:,} forged faces.")


def comparison(compared: Figures) -> Table:
    rows = [
        [
            Cell(title),
            Cell(difference_writer(name)(compared["differences"][name])),
            Cell(span(compared["intervals"][name], difference_writer(name))),
        ]
        for name, title in FIGURE_NAMES.items()
        if name in compared["differences"]
    ]
    return Table(
        f"{compared['name']} compared with {compared['against']}",
        ["Figure", "Difference", "Paired 95% interval"],
        rows,
    )
