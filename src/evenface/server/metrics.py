"""Counts and latencies in Prometheus's text format."""

from collections import Counter

from evenface.scanning.wording import OUTCOMES

BUCKETS = (0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, float("inf"))


class Metrics:
    def __init__(self) -> None:
        self.outcomes = Counter(dict.fromkeys(OUTCOMES, 0))
        self.refusals: Counter[int] = Counter()
        self._within = dict.fromkeys(BUCKETS, 0)
        self._seconds = 0.0

    def record(self, outcome: str, seconds: float) -> None:
        self.outcomes[outcome] += 1
        self._seconds += seconds
        for bound in BUCKETS:
            self._within[bound] += seconds <= bound

    def render(self, queued: int) -> str:
        buckets = {f'_bucket{{le="{bound:g}"}}'.replace("inf", "+Inf"): n for bound, n in self._within.items()}
        return "".join(
            [
                _family(
                    "scans_total",
                    "counter",
                    "Files scanned, by verdict, or by status if there is none.",
                    {f'{{verdict="{outcome}"}}': count for outcome, count in self.outcomes.items()},
                ),
                _family(
                    "refusals_total",
                    "counter",
                    "Uploads that were not scanned, by HTTP status. 499 is a client that left.",
                    {f'{{code="{code}"}}': count for code, count in sorted(self.refusals.items())},
                ),
                _family(
                    "scan_seconds",
                    "histogram",
                    "Time from the end of an upload to its verdict.",
                    buckets | {"_sum": self._seconds, "_count": self.outcomes.total()},
                ),
                _family("queue_length", "gauge", "Files uploading, waiting or being scanned.", {"": queued}),
            ]
        )


def _family(name: str, kind: str, meaning: str, samples: dict[str, float]) -> str:
    lines = [f"# HELP evenface_{name} {meaning}", f"# TYPE evenface_{name} {kind}"]
    lines += [f"evenface_{name}{tail} {value}" for tail, value in samples.items()]
    return "\n".join(lines) + "\n"
