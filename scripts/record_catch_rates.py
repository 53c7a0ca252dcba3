"""Store in a model how many known forgeries it catches, which `scan` quotes beside a `no_sign` verdict.

    python scripts/record_catch_rates.py MODEL "where the faces are from" SCORES.csv...

Each table is one that `evenface evaluate --save-scores` wrote for this network. Its fakes are counted by method,
or by dataset where they have none, at the model's threshold for the default false-alarm rate.
"""

import sys
from dataclasses import replace

import pandas as pd

from evenface.data.tables import parse_labels, read_table
from evenface.model.calibration import DEFAULT_RATE
from evenface.model.file import read_model, write_model

if __name__ == "__main__":
    path, origin, *tables = sys.argv[1:] if len(sys.argv) > 3 else sys.exit(__doc__)
    contents = read_model(path)
    scores = pd.concat(map(read_table, tables), ignore_index=True).fillna("")
    fakes = scores[(parse_labels(scores["label"]) == 1) & (scores["logit"] != "")]
    flagged = fakes["logit"].astype(float) > contents.calibration.threshold(DEFAULT_RATE)
    kinds = fakes["method"].mask(fakes["method"] == "", fakes["dataset"])
    caught = {kind: [int(hits.sum()), len(hits)] for kind, hits in flagged.groupby(kinds)}
    write_model(path, replace(contents, figures={"false_alarm_rate": DEFAULT_RATE, "caught": caught, "data": origin}))
    print(caught)
