description: CDN paper, Table 10. Restyling after the first convolution, the second or both
settings: {network.boundary_weight: 0}
rows:
  first: {recipe: cdn, settings: {network.layers: first}}
  second: {recipe: cdn, settings: {network.layers: second}}
  both: {recipe: cdn, settings: {network.layers: both}}
tables:
  table-10:
    title: Which layers are restyled
    note: Trained without DBC, since the paper's last line has the figures of "w/o DBC" in its Table 7.
    train: WildDeepfake
    test: [WildDeepfake, FF++, Celeb-DF]
    measures: [auc, false_alarm_rate]
    published:
      source: the CDN paper, Table 10
      differs: the paper samples its own frames and cuts its own crops
      values:
        first: [90.34, 8.20, 48.45, 3.51, 56.01, 41.08]
        second: [91.32, 10.28, 59.67, 4.13, 65.10, 34.95]
        both: [91.93, 12.01, 61.10, 22.67, 71.53, 29.44]
