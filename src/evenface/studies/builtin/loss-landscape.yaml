description: Fairness paper, Figure 5 (left). The loss landscape with and without SAM
rows:
  no-sam: {recipe: fair, settings: {addons.sam: false}}
  fair: fair
tables:
  landscape:
    title: With and without SAM
    note: >-
      The landscapes share one colour scale. They show the cross-entropy of a sample of test faces as the weights
      move along two random directions, scaled filter by filter.
    train: FF++
    test: FF++
    measures: [auc, l_naive, l_star]
    pictures: landscape
    published:
      source: the fairness paper, Table 5
      differs: the paper has its own splits and crops, and takes L_naive and L* over pairs within test batches
      values:
        no-sam: [97.88, 1.1711, 0.8435]
        fair: [98.53, 0.8153, 0.4709]
