"""Made-up tables of scores."""

import numpy as np
import pandas as pd


def score_rows(videos=60, frames=3, seed=0):
    """Half the videos are forged. A video's frames score alike, and group `b` scores higher."""
    rng = np.random.default_rng(seed)
    video = np.repeat(np.arange(videos), frames)
    fake, race = video % 2, rng.choice(["a", "b", "c"], videos)[video]
    logits = rng.normal(size=videos)[video] + rng.normal(0, 0.3, len(video)) + 2 * fake - 1.3 + (race == "b")
    return pd.DataFrame(
        {
            "path": [f"{v}/{n % frames}.png" for n, v in enumerate(video)],
            "label": np.where(fake, "fake", "real"),
            "score": (1 / (1 + np.exp(-logits))).round(3),
            "video": [f"{v:03}" for v in video],
            "method": np.array(["", "swap", "", "lips"])[video % 4],
            "race": race,
            "gender": np.where(video // 4 % 2, "f", "m"),
        }
    )


def write_rows(folder, rows, name="scores.csv", **options):
    pd.DataFrame(rows).to_csv(folder / name, index=False, **options)
    return folder / name
