description: CDN paper, Table 1. Each dataset trained and tested on itself
seeds: 4
rows:
  xception: {recipe: recce, settings: {detector: plain}}
  f3net: f3net
  add-net: add-net
  multiatt: {recipe: multiatt, first_phase: {detector: plain, epochs: 20}}
  rfm: rfm
  recce: recce
  ita-sia: ita-sia
  disgrl: disgrl
  cdn: cdn
tables:
  table-1:
    title: Within each dataset
    note: FIC and MDDE are not in evenface.
    test: [FF++, FF++ c40, Celeb-DF, WildDeepfake, DFDC, others]
    measures: [accuracy, auc]
    average: true
    published:
      source: the CDN paper, Table 1
      differs: the paper samples its own frames and cuts its own crops
      values:
        xception: [95.73, 96.30, 86.86, 89.30, 97.90, 99.73, 77.25, 86.76, 79.35, 89.50, 87.42, 92.32]
        f3net: [97.52, 98.10, 90.43, 93.30, 95.95, 98.93, 80.66, 87.53, 76.17, 88.39, 88.15, 93.25]
        add-net: [96.78, 97.74, 87.50, 91.01, 96.93, 99.55, 76.25, 86.17, 78.71, 89.85, 87.23, 92.86]
        multiatt: [97.60, 99.29, 88.69, 90.40, 97.92, 99.94, 82.86, 90.71, 76.81, 90.32, 88.78, 94.13]
        rfm: [95.69, 98.79, 87.06, 89.83, 97.96, 99.94, 77.38, 83.92, 80.83, 89.75, 87.78, 92.45]
        recce: [97.06, 99.32, 91.03, 95.02, 98.59, 99.94, 83.25, 92.02, 81.20, 91.33, 90.23, 95.53]
        ita-sia: [97.64, 99.35, 90.23, 93.45, 98.48, 99.96, 83.95, 91.34, null, null, null, null]
        disgrl: [97.69, 99.48, 91.27, 95.19, 98.71, 99.91, 84.53, 93.27, 82.35, 92.50, 90.91, 96.07]
        FIC: [97.14, 99.29, 91.27, 92.30, null, null, null, null, null, null, null, null]
        MDDE: [97.30, 99.49, 90.67, 95.21, 98.63, 99.97, 84.46, 91.93, 84.91, 91.24, 91.19, 95.57]
        cdn: [97.57, 99.29, 91.54, 95.30, 99.94, 99.99, 85.21, 93.41, 86.87, 93.24, 92.23, 96.24]
