description: CDN paper, Table 4. Trained on three of FF++'s forgery methods, tested on the fourth
rows:
  multiatt: {recipe: multiatt, first_phase: {detector: plain, epochs: 20}}
  mldg: mldg
  ltw: ltw
  dcl: dcl
  cdn: cdn
tables:
  table-4:
    title: On the method held out
    test: [DF, F2F, FS, NT]
    train_for: {DF: all but DF, F2F: all but F2F, FS: all but FS, NT: all but NT}
    measures: [accuracy, auc]
    published:
      source: the CDN paper, Table 4
      differs: the paper samples its own frames and cuts its own crops
      values:
        multiatt: [66.8, null, 56.5, null, 51.7, null, 56.0, null]
        mldg: [67.2, 73.1, 58.1, 61.7, 58.1, 61.7, 56.9, 60.7]
        ltw: [69.1, 75.6, 65.7, 72.4, 62.5, 68.1, 58.5, 60.8]
        dcl: [75.9, 83.8, 67.9, 75.1, null, null, null, null]
        cdn: [77.8, 87.0, 76.8, 85.7, 66.0, 75.3, 67.6, 76.7]
