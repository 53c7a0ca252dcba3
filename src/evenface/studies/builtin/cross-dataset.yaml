description: CDN paper, Table 2 and Figure 5. Across datasets, with false-alarm rates
seeds: 4
rows:
  xception: {recipe: recce, settings: {detector: plain}}
  f3net: f3net
  multiatt: {recipe: multiatt, first_phase: {detector: plain, epochs: 20}}
  add-net: add-net
  rfm: rfm
  recce: recce
  disgrl: disgrl
  cdn: cdn
tables:
  table-2:
    title: Across datasets
    note: MDDE is not in evenface.
    train: FF++ LQ
    test: [Celeb-DF, WildDeepfake, DFDC, others]
    measures: [auc, eer]
    published:
      source: the CDN paper, Table 2
      differs: the paper samples its own frames and cuts its own crops
      values:
        xception: [61.80, 41.73, 62.72, 40.65, 63.61, 40.58]
        f3net: [61.51, 42.03, 57.10, 45.12, 64.60, 39.84]
        multiatt: [67.02, 37.90, 59.74, 43.73, 68.01, 37.17]
        add-net: [65.29, 38.90, 62.35, 41.42, 64.78, 40.23]
        rfm: [65.63, 38.54, 57.75, 45.45, 66.01, 39.05]
        recce: [68.71, 35.73, 64.31, 40.53, 69.06, 36.08]
        MDDE: [68.80, 35.68, 70.92, 35.15, 66.83, 36.83]
        cdn: [70.73, 34.66, 71.26, 35.20, 70.21, 35.08]
  figure-5-ffpp:
    title: False alarms after training on FF++
    note: &beside A detector that flags little has few false alarms, so the misses stand beside them.
    rows: &four [xception, recce, disgrl, cdn]
    train: FF++ LQ
    test: [Celeb-DF, WildDeepfake, DFDC, others, genuine-only]
    measures: [false_alarm_rate, miss_rate]
  figure-5-celeb-df:
    title: False alarms after training on Celeb-DF
    note: *beside
    rows: *four
    train: Celeb-DF
    test: [FF++ LQ, WildDeepfake]
    measures: [false_alarm_rate, miss_rate]
