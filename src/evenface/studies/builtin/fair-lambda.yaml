description: Fairness paper, Figure 5 (right). The weight λ of the fairness loss
rows:
  "0.0001": {recipe: fair, settings: {addons.individual-fairness.weight: 0.0001}}
  "0.0005": {recipe: fair, settings: {addons.individual-fairness.weight: 0.0005}}
  "0.001": {recipe: fair, settings: {addons.individual-fairness.weight: 0.001}}
  "0.005": {recipe: fair, settings: {addons.individual-fairness.weight: 0.005}}
  "0.01": {recipe: fair, settings: {addons.individual-fairness.weight: 0.01}}
tables:
  lambda:
    title: The weight λ
    train: FF++
    test: FF++
    measures: [auc, l_naive, l_star]
    plot: sweep
    published:
      source: the fairness paper, Table 1, for the one λ whose figures it prints
      differs: the paper has its own splits and crops, and takes L_naive and L* over pairs within test batches
      values:
        "0.001": [98.53, 0.8153, 0.4709]
