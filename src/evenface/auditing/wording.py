"""How figures are named and written, in findings, the terminal and the report alike."""

from collections.abc import Callable, Sequence

NOTHING = "–"

FIGURE_NAMES = {
    "false_alarm_rate": "False alarms",
    "miss_rate": "Missed forgeries",
    "accuracy": "Accuracy",
    "auc": "AUC",
    "average_precision": "Average precision",
    "eer": "Equal error rate",
    "tpr_at_fpr_0.01": "Caught at 1% false alarms",
    "tpr_at_fpr_0.001": "Caught at 0.1% false alarms",
    "fpr_at_tpr_0.85": "False alarms at 85% caught",
    "video_auc": "AUC per video",
}
DECIMALS = {
    "auc",
    "video_auc",
    "average_precision",
    "g_auc",
    "l_naive",
    "l_star",
    "logit_sd",
    "f_fpr",
    "f_eo",
}

# The name of each alteration, how one of its levels is written, and what the levels measure.
ALTERATION_NAMES = {
    "jpeg": ("JPEG", "quality {:g}", "Quality"),
    "blur": ("Blur", "σ {:g} px", "σ in pixels"),
    "hsv": ("Hue, saturation, value", "±{:g}%", "Change in percent"),
    "brightness_contrast": ("Brightness, contrast", "±{:g}%", "Change in percent"),
    "rotation": ("Rotation", "±{:g}°", "Degrees"),
    "downscale": ("Downscaling", "1/{:g}", "Times smaller"),
    "noise": ("Noise", "σ {:g}/255", "σ in levels of 255"),
    "pgd": ("PGD attack", "{:g}/255", "Largest change in levels of 255"),
}


def percent(share: float) -> str:
    """One decimal, or as many as it takes not to round a rare event to 0% or 100%."""
    if share in (0, 1):
        return f"{share:.0%}"
    decimals = next((d for d in range(1, 6) if min(abs(share), 1 - abs(share)) >= 10 ** -(d + 1)), 5)
    return f"{100 * share:.{decimals}f}".rstrip("0").rstrip(".") + "%"


def decimal(value: float) -> str:
    return f"{value:.3f}"


def writer(figure: str) -> Callable[[float], str]:
    return decimal if figure in DECIMALS else percent


def difference_writer(figure: str) -> Callable[[float], str]:
    return "{:+z.3f}".format if figure in DECIMALS else lambda share: f"{100 * share:+z.2f} points"


def span(interval: Sequence[float], write: Callable[[float], str] = percent) -> str:
    return f"{write(interval[0])} to {write(interval[1])}"


def counted(count: int, singular: str, plural: str = "") -> str:
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"


def alteration(kind: str, level: float) -> str:
    name, pattern, _ = ALTERATION_NAMES[kind]
    return f"{name} {pattern.format(level)}"


def column_name(column: str) -> str:
    return column.replace("+", " and ")


def data_line(result: dict) -> str:
    """What a result was measured on."""
    data, videos = result["data"], result["video"]
    return (
        f"{data['name']}, {'all rows' if data['split'] == 'all' else data['split'] + ' split'}: "
        f"{counted(result['faces'], 'face')} ({result['genuine']:,} genuine, {result['forged']:,} forged)"
        + (f", {counted(videos['videos'], 'video')}" if videos else "")
        + f", {counted(result['skipped'], 'file')} skipped. Compression: {data['compression']}. "
        f"Pooling: {data['pooling']}."
    )


def threshold_line(result: dict) -> str:
    if result["threshold"] is None:
        return "No threshold."
    return "A face is flagged from a {scale} of {threshold:.4g}: {threshold_source}.".format_map(result)
