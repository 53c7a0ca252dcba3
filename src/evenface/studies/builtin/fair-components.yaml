description: Fairness paper, Table 5. The method without each of its parts
rows:
  no-sam: {recipe: fair, settings: {addons.sam: false}}
  no-anchoring: {recipe: fair, settings: {addons.anchoring: false}}
  no-residual: {recipe: fair, settings: {addons.individual-fairness.steps: [shuffle, spectrum]}}
  no-shuffle: {recipe: fair, settings: {addons.individual-fairness.steps: [residual, spectrum]}}
  no-spectrum: {recipe: fair, settings: {addons.individual-fairness.steps: [shuffle, residual]}}
  fair: fair
tables:
  table-5:
    title: Without each part
    train: FF++
    test: FF++
    measures: [auc, l_naive, l_star]
    published:
      source: the fairness paper, Table 5
      differs: the paper has its own splits and crops, and takes L_naive and L* over pairs within test batches
      values:
        no-sam: [97.88, 1.1711, 0.8435]
        no-anchoring: [97.97, 1.5219, 1.0667]
        no-residual: [98.12, 1.1452, 0.9072]
        no-shuffle: [98.03, 1.2551, 1.0126]
        no-spectrum: [97.88, 1.3244, 1.0801]
        fair: [98.53, 0.8153, 0.4709]
