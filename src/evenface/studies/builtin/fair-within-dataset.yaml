description: Fairness paper, Table 1. Each dataset trained and tested on itself
rows:
  ori: ori
  naive:
    recipe: naive
    settings_on:  # the paper's Table 8
      DFDC: &wider {addons.individual-fairness.tau: 0.001}
      Celeb-DF: *wider
      DFD: *wider
      AI-Face: {addons.individual-fairness.tau: 0.001, addons.individual-fairness.weight: 0.0005}
  fair: fair
tables:
  table-1:
    title: Within each dataset
    test: [FF++, DFDC, Celeb-DF, DFD, AI-Face, others]
    measures: [auc, l_naive, l_star]
    published:
      source: the fairness paper, Table 1
      differs: the paper has its own splits and crops, and takes L_naive and L* over pairs within test batches
      values:
        ori: [92.76, 1.5928, 1.2472, 92.39, 2.1227, 1.7047, 97.00, 1.8844, 1.5162, 92.94, 2.1144, 1.7138, 99.77, 6.6605, 6.1603]
        naive: [93.12, 1.3977, 1.1082, 91.45, 1.9779, 1.5080, 97.20, 1.4277, 1.1132, 93.84, 1.5552, 1.2164, 98.98, 4.7780, 4.2831]
        fair: [98.53, 0.8153, 0.4709, 96.89, 1.1107, 0.7452, 99.15, 0.7822, 0.4721, 96.23, 1.1285, 0.7419, 99.20, 4.5609, 4.0861]
