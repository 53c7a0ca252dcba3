description: CDN paper, Table 3 and Figure 4b. Trained on one of FF++'s forgery methods, tested on each
rows:
  xception: {recipe: recce, settings: {detector: plain}}
  recce: recce
  disgrl: disgrl
  cdn: cdn
tables:
  table-3:
    title: Across manipulations
    note: FIC is not in evenface.
    train: [DF, F2F, FS, NT]
    test: [DF, F2F, FS, NT]
    average: true
    pictures: roc
    published:
      source: the CDN paper, Table 3
      differs: the paper samples its own frames and cuts its own crops
      values:
        xception on DF: [99.41, 56.05, 49.93, 66.32, 57.43]
        recce on DF: [99.65, 70.66, 74.29, 67.34, 70.76]
        disgrl on DF: [99.67, 71.76, 75.21, 68.74, 71.90]
        FIC on DF: [99.47, 77.39, 69.06, 68.51, 71.65]
        cdn on DF: [99.65, 72.38, 71.68, 79.51, 74.52]
        xception on F2F: [68.55, 98.64, 50.55, 54.81, 57.97]
        recce on F2F: [75.99, 98.06, 64.53, 72.32, 70.95]
        disgrl on F2F: [75.73, 98.69, 65.71, 71.86, 71.10]
        FIC on F2F: [78.07, 98.27, 67.58, 74.01, 73.22]
        cdn on F2F: [85.86, 98.93, 66.09, 74.68, 75.54]
        xception on FS: [49.89, 54.15, 98.36, 50.74, 51.59]
        recce on FS: [82.39, 64.44, 98.82, 56.70, 67.84]
        disgrl on FS: [82.73, 64.85, 99.01, 56.96, 68.18]
        FIC on FS: [81.47, 65.28, 98.93, 60.63, 69.13]
        cdn on FS: [84.13, 66.38, 99.07, 61.07, 70.53]
        xception on NT: [50.05, 57.49, 50.01, 99.88, 52.52]
        recce on NT: [78.83, 80.89, 63.70, 93.63, 74.47]
        disgrl on NT: [80.29, 83.30, 65.23, 94.10, 76.27]
        FIC on NT: [83.81, 78.60, 63.88, 92.42, 75.43]
        cdn on NT: [88.44, 82.72, 65.67, 96.27, 78.94]
