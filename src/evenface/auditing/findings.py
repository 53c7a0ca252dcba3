"""An audit's result in plain sentences. Each says no more than its interval supports."""

from collections.abc import Iterator

from evenface.auditing.figures import SMALL_GROUP, Figures, pools_frames
from evenface.auditing.grouping import UNKNOWN
from evenface.auditing.wording import (
    FIGURE_NAMES,
    alteration,
    column_name,
    counted,
    decimal,
    difference_writer,
    percent,
    span,
)

SWAPPED_BELOW = 0.35


def warnings(result: Figures) -> list[str]:
    """Reasons not to take the figures at face value."""
    found = []
    if result["auc"] is not None and (result["auc"] < SWAPPED_BELOW or result["intervals"]["auc"][1] < 0.5):
        found.append(
            f"The AUC is {decimal(result['auc'])}, below the 0.5 of guessing: the labels may be swapped. "
            "Label 1 must mean fake, and a higher score more likely fake."
        )
    for use, count in (result["seen_by_model"] or {}).items():
        if count:
            found.append(
                f"At least {count:,} of the {counted(result['faces'], 'face')} came from the model's own "
                f"{use} files, so the figures flatter it."
            )
    if result["threshold"] is None:
        found.append(f"{result['threshold_source']} Only figures that need no threshold are given.")
    if count := result["data"]["crops_made_elsewhere"]:
        found.append(f"{counted(count, 'crop')} made elsewhere went in without being aligned again.")
    return found


def findings(result: Figures) -> list[str]:
    topics = (_errors, _ranking, _prevalence, _groups, _skipped, _individuals, _robustness)
    return [sentence for topic in topics for sentence in topic(result)]


def _rate(figures: Figures, name: str) -> str:
    return f"{percent(figures[name])}; 95% interval {span(figures['intervals'][name])}"


def _errors(result: Figures) -> Iterator[str]:
    if result["false_alarm_rate"] is not None:
        count, total = result["counts"]["false_alarm_rate"]
        sentence = (
            f"It wrongly flags {count:,} of {counted(total, 'genuine face')} ({_rate(result, 'false_alarm_rate')})."
        )
        if promised := result["promised_false_alarm_rate"]:
            low, high = result["intervals"]["false_alarm_rate"]
            if low > promised:
                sentence += f" That breaks the promise of {percent(promised)}."
            elif high <= promised:
                sentence += f" That keeps the promise of {percent(promised)}."
            else:
                sentence += f" The promised {percent(promised)} lies within that interval."
        yield sentence
    if result["miss_rate"] is not None:
        count, total = result["counts"]["miss_rate"]
        yield f"It misses {count:,} of {counted(total, 'forged face')} ({_rate(result, 'miss_rate')})."
        if ends := _extremes(result["by"].get("method", {}), "miss_rate"):
            yield f"By forgery method, misses run from {ends}."


def _ranking(result: Figures) -> Iterator[str]:
    if result["auc"] is None:
        missing, lost = ("forged", "miss rate") if result["genuine"] else ("genuine", "false-alarm rate")
        yield f"The set has no {missing} faces, so there is no AUC and no {lost}."
        return
    pooled = result["video_auc"] is not None and pools_frames(result)
    yield (
        f"Its AUC is {decimal(result['auc'])} ({span(result['intervals']['auc'], decimal)})"
        + (f" per face and {decimal(result['video_auc'])} per video" if pooled else "")
        + ", where 1 tells forged from genuine perfectly and 0.5 is guessing."
    )


def _prevalence(result: Figures) -> Iterator[str]:
    if not (asked := result["prevalence"]):
        return
    opening = f"If {percent(asked['prevalence'])} of faces were forged"
    if asked["true_alert_share"] is None:
        yield f"{opening}, the share of true alerts is unknown: that takes both labels and an alert."
    else:
        share, interval = percent(asked["true_alert_share"]), span(asked["interval"])
        yield f"{opening}, {share} of its alerts would be true ({interval})."


def _extremes(groups: dict[str, Figures], rate: str) -> str:
    """The groups with the lowest and the highest rate; empty if they are alike."""
    known: list[tuple] = sorted(
        (
            (group[rate], name, *group["counts"][rate])
            for name, group in groups.items()
            if name != UNKNOWN and group[rate] is not None
        ),
    )
    if not known or known[0][0] == known[-1][0]:
        return ""
    return " to ".join(
        f"{percent(value)} ({name}, {count:,} of {total:,})" for value, name, count, total in (known[0], known[-1])
    )


def _groups(result: Figures) -> Iterator[str]:
    for column, gaps in result["group_fairness"].items():
        opening = f"By {column_name(column)}"
        for rate, gap, errors in (
            ("false_alarm_rate", "g_fpr", "false alarms"),
            ("miss_rate", "g_tpr", "misses"),
        ):
            if (interval := gaps["intervals"][gap]) is None:
                continue
            ends = _extremes(result["by"][column], rate)
            sentence = f"{opening}, {errors} " + (f"run from {ends}." if ends else "are level.")
            points = f"{100 * interval[1]:.3g} points"
            if interval[0] > 0:
                yield f"{sentence} The groups differ by more than chance explains."
            else:
                yield f"{sentence} No gap is proven, though one of up to {points} is possible."
    small = [
        f"{len(gaps['small'])} of {gaps['groups']} by {column_name(column)}"
        for column, gaps in result["group_fairness"].items()
        if gaps["small"] and gaps["groups"] > 1
    ]
    if small:
        yield (
            f"Some groups have under {SMALL_GROUP} independent genuine or forged cases, so their rates say "
            f"little: {', '.join(small)}."
        )


def _skipped(result: Figures) -> Iterator[str]:
    if not result["skipped"]:
        return
    sentence = f"{counted(result['skipped'], 'file')} got no score, and so no part in any rate."
    for column, groups in result["by"].items():
        name, most = max(groups.items(), key=lambda item: item[1]["skipped"], default=("", {"skipped": 0}))
        if len(groups) > 1 and most["skipped"] > 1 and name != UNKNOWN and "+" not in column:
            sentence += (
                f" By {column}, {name} lost most: {most['skipped']:,}, beside {counted(most['faces'], 'face')} scored."
            )
    yield sentence


def _individuals(result: Figures) -> Iterator[str]:
    measures = result["individual_fairness"]
    if (share := measures["neighbour_disagreement"]) is not None:
        yield f"Of a face's closest look-alikes with the same label, {percent(share)} get the other verdict."
    if (share := measures["flip_rate"]) is not None:
        yield (
            f"For {percent(share)} of faces, a harmless edit changes the verdict "
            "(mirroring, saving as JPEG, a slight shift or brightening)."
        )
    # With one file a person, or no alarm, the figure equals chance by construction.
    if (worst := measures["worst_served"]) and worst["people"] < worst["files"] and worst["false_alarm_rate"]:
        beyond = worst["false_alarm_rate"] > worst["chance_interval"][1] + 1e-9
        yield (
            f"The worst-served {worst['worst']:,} of {worst['people']:,} people have "
            f"{percent(worst['false_alarm_rate'])} of their genuine files flagged, where chance alone "
            f"would give {percent(worst['by_chance'])}: "
            + ("the false alarms fall on particular people." if beyond else "no sign that some are singled out.")
        )


def _robustness(result: Figures) -> Iterator[str]:
    if not (robustness := result["robustness"]):
        return
    clean, kinds = robustness["clean"], dict(robustness["alterations"])
    (attacked,) = kinds.pop("pgd")
    levels = [(kind, level) for kind, levels in kinds.items() for level in levels]
    for figure, errors in (("false_alarm_rate", "false alarms"), ("miss_rate", "misses")):
        if clean[figure] is None:
            continue
        tested = counted(clean["counts"][figure][1], "face")
        kind, worst = max(levels, key=lambda pair: pair[1][figure])
        if worst[figure] > clean[figure]:
            yield (
                f"The ordinary alteration that raises {errors} most is {alteration(kind, worst['level'])}: "
                f"from {percent(clean[figure])} to {percent(worst[figure])}, on {tested}."
            )
        else:
            yield f"No ordinary alteration raises {errors}, on {tested}."
    if clean["accuracy"] is not None:
        yield (
            f"An attacker who has the model (PGD at {attacked['level']}/255) takes its accuracy from "
            f"{percent(clean['accuracy'])} to {percent(attacked['accuracy'])}."
        )


def comparison_findings(comparison: Figures) -> list[str]:
    sentences = []
    for figure in ("auc", "false_alarm_rate", "miss_rate"):
        if figure not in comparison["differences"]:
            continue
        write, interval = difference_writer(figure), comparison["intervals"][figure]
        verdict = "within chance" if interval[0] <= 0 <= interval[1] else "more than chance explains"
        sentences.append(
            f"{FIGURE_NAMES[figure]}: {comparison['name']} differs from {comparison['against']} by "
            f"{write(comparison['differences'][figure])} ({span(interval, write)}), which is {verdict}."
        )
    return sentences
