description: CDN paper, Figures 7 and 8 and Tables 7 to 9. Without restyling (DT), denoising (DL) or the boundary (DBC)
rows:
  no-dt-dl: {recipe: cdn, settings: {network: {alpha: 0, denoising_weight: 0}}}
  no-dt: {recipe: cdn, settings: {network.alpha: 0}}
  no-dl: {recipe: cdn, settings: {network.denoising_weight: 0}}
  no-dbc: {recipe: cdn, settings: {network.boundary_weight: 0}}
  cdn: cdn
tables:
  figures-7-8:
    title: Without DT and DL
    rows: [no-dt-dl, no-dt, no-dl, cdn]
    train: WildDeepfake
    test: [WildDeepfake, FF++]
    measures: [accuracy, auc, false_alarm_rate]
  table-7:
    title: Without DBC, within a dataset
    rows: [no-dbc, cdn]
    train: WildDeepfake
    test: WildDeepfake
    measures: [accuracy, auc, miss_rate, false_alarm_rate]
    published:
      source: the CDN paper, Table 7
      differs: the paper samples its own frames and cuts its own crops
      values:
        no-dbc: [84.80, 91.93, 20.03, 12.01]
        cdn: [85.21, 93.41, 14.96, 14.62]
  table-8:
    title: Without DBC, on the method held out
    rows: [no-dbc, cdn]
    test: [DF, F2F, FS, NT]
    train_for: {DF: all but DF, F2F: all but F2F, FS: all but FS, NT: all but NT}
    measures: [accuracy, auc]
    published:
      source: the CDN paper, Table 8
      differs: the paper samples its own frames and cuts its own crops
      values:
        no-dbc: [77.7, 86.6, 76.4, 85.1, 63.4, 74.7, 66.3, 75.4]
        cdn: [77.8, 87.0, 76.8, 85.7, 66.0, 75.3, 67.6, 76.7]
  table-9:
    title: Without DBC, across manipulations
    rows: [no-dbc, cdn]
    train: [DF, F2F, FS, NT]
    test: [DF, F2F, FS, NT]
    average: true
    published:
      source: the CDN paper, Table 9
      differs: the paper samples its own frames and cuts its own crops
      values:
        no-dbc on DF: [99.63, 72.46, 70.78, 77.93, 73.72]
        cdn on DF: [99.65, 72.38, 71.68, 79.51, 74.52]
        no-dbc on F2F: [76.77, 97.94, 64.71, 75.92, 72.47]
        cdn on F2F: [85.86, 98.93, 66.09, 74.68, 75.54]
        no-dbc on FS: [83.34, 66.84, 98.97, 60.83, 70.34]
        cdn on FS: [84.13, 66.38, 99.07, 61.07, 70.53]
        no-dbc on NT: [84.40, 81.93, 64.38, 93.48, 76.90]
        cdn on NT: [88.44, 82.72, 65.67, 96.27, 78.94]
