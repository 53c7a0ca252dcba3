description: Fairness paper, Table 11. Classifying the signature, and distances between anchored inputs
rows:
  signature-classifier: {recipe: fair, settings: {detector: signature, addons.anchoring: false}}
  anchored-distance: {recipe: fair, settings: {addons.individual-fairness.signature: anchored}}
  fair: fair
tables:
  table-11:
    title: Two variants
    train: FF++
    test: FF++
    measures: [auc, l_naive, l_star]
    published:
      source: the fairness paper, Table 11
      differs: the paper has its own splits and crops, and takes L_naive and L* over pairs within test batches
      values:
        signature-classifier: [63.75, 0.4935, 0.1756]
        anchored-distance: [97.68, 1.5250, 1.0632]
        fair: [98.53, 0.8153, 0.4709]
