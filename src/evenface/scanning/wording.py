"""Results in plain words. The terminal, the report and the page all say the same."""

from typing import Any

from evenface.scanning.results import FaceResult, FileResult

OUTCOMES = {
    "suspect": "suspect",
    "inconclusive": "inconclusive",
    "unreadable": "unreadable",
    "too_large": "too large",
    "no_sign": "no sign of forgery",
    "no_face": "no face found",
}
"""In the order in which they deserve a reader's attention."""

KINDS = {"altered": "looks like an altered face", "generated": "looks like a generated face"}

NEXT_STEPS = (
    "Find the original: ask whoever posted it for the file from the camera. Each copy and screenshot loses evidence.",
    "Run a reverse image search on a frame, to find earlier or unaltered versions.",
    "Check the claim by other means before you publish. A score alone is no ground to accuse anyone.",
)


def percent(share: float) -> str:
    return f"{100 * share:.4g} %"


def headline(result: FileResult) -> str:
    return _with_kind(OUTCOMES[result.outcome], _leading_face(result) if result.verdict == "suspect" else None)


def meaning(result: FileResult, calibration_faces: int) -> str:
    """One sentence that can be quoted on its own."""
    if result.status == "no_face":
        return "Only faces are examined, so nothing was checked."
    if result.p_value is None or result.verdict == "inconclusive":
        return _sentence(result.error or result.reason or "")
    faces = len(result.judged_faces)
    subject = "video" if result.coverage.is_video else "photo"
    crowd = f" with {faces} examined faces" if faces > 1 else ""
    return (
        f"Judging by {calibration_faces:,} genuine faces, a genuine {subject}{crowd} would score this high "
        f"{_how_often(result.p_value)}; that is not the chance that this {subject} is genuine."
    )


def unchecked(result: FileResult) -> str:
    """What `no_sign` leaves open."""
    coverage = result.coverage
    parts = ["the voice"] if coverage.is_video else []
    parts.append("the background")
    if coverage.is_video and (unsampled := coverage.frames_total - coverage.frames_sampled) > 0:
        parts.append(f"{unsampled:,} of {coverage.frames_total:,} frames")
    if unjudged := len(result.faces) - len(result.judged_faces):
        parts.append(f"{unjudged} of {len(result.faces)} faces")
    parts.append("where and when it was taken")
    return f"This is no proof of authenticity. Not checked: {', '.join(parts)}."


def catch_rate(figures: dict[str, Any]) -> str:
    """How many known forgeries the model caught, from a model's `figures`."""
    if not figures.get("caught"):
        return "How many forgeries this model catches has not been measured; the evaluate command measures it."
    rates = ", ".join(
        f"{name} {100 * caught / total:.0f} % ({caught:,} of {total:,})"
        for name, (caught, total) in figures["caught"].items()
    )
    return (
        f"Forgeries can go unnoticed. At a false-alarm rate of {percent(figures['false_alarm_rate'])} "
        f"this model caught: {rates}. Measured on {figures['data'].rstrip('.')}."
    )


def face_outcome(face: FaceResult, result: FileResult) -> str:
    """The face's verdict, or `by_chance` if it is suspect by itself but not once the other faces are allowed for."""
    if face.verdict != "suspect":
        return face.verdict
    leading = _leading_face(result)
    allowed_for = face.p_value * len(result.judged_faces) <= result.false_alarm_rate
    return "suspect" if result.verdict == "suspect" and (face is leading or allowed_for) else "by_chance"


def face_words(face: FaceResult, result: FileResult) -> str:
    outcome = face_outcome(face, result)
    if outcome == "by_chance":
        return f"scores high, but among {len(result.judged_faces)} faces that may be chance"
    return f"inconclusive ({face.reason})" if face.reason else _with_kind(OUTCOMES[outcome], face)


def tally(counts: dict[str, int]) -> str:
    total = sum(counts.values())
    parts = ", ".join(f"{counts[key]:,} {words}" for key, words in OUTCOMES.items() if counts.get(key))
    return f"{total:,} {'file' if total == 1 else 'files'}{': ' if parts else ''}{parts}."


def _leading_face(result: FileResult) -> FaceResult:
    return max(result.judged_faces, key=lambda face: (-face.p_value, face.score))


def _with_kind(words: str, face: FaceResult | None) -> str:
    return f"{words}, {KINDS[face.kind]}" if face and face.kind else words


def _how_often(p_value: float) -> str:
    if p_value >= 0.95:
        return "most of the time"
    if p_value >= 0.1:
        return f"about {100 * p_value:.0f} times in 100"
    return f"about 1 time in {float(f'{1 / p_value:.2g}'):,.0f}"


def _sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:].rstrip('.')}."
