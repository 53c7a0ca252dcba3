description: Fairness paper, Table 4. The order of the signature's three steps
rows:
  residual-spectrum-shuffle: {recipe: fair, settings: {addons.individual-fairness.steps: [residual, spectrum, shuffle]}}
  residual-shuffle-spectrum: {recipe: fair, settings: {addons.individual-fairness.steps: [residual, shuffle, spectrum]}}
  shuffle-spectrum-residual: {recipe: fair, settings: {addons.individual-fairness.steps: [shuffle, spectrum, residual]}}
  spectrum-shuffle-residual: {recipe: fair, settings: {addons.individual-fairness.steps: [spectrum, shuffle, residual]}}
  spectrum-residual-shuffle: {recipe: fair, settings: {addons.individual-fairness.steps: [spectrum, residual, shuffle]}}
  shuffle-residual-spectrum: {recipe: fair, settings: {addons.individual-fairness.steps: [shuffle, residual, spectrum]}}
tables:
  table-4:
    title: The order of the signature's steps
    note: The order changes training only. L* is always measured with shuffle, residual, spectrum.
    train: FF++
    test: FF++
    measures: [auc, l_naive, l_star]
    published:
      source: the fairness paper, Table 4
      differs: the paper has its own splits and crops, and takes L_naive and L* over pairs within test batches
      values:
        residual-spectrum-shuffle: [98.39, 1.2701, 1.0275]
        residual-shuffle-spectrum: [98.27, 1.0195, 0.7867]
        shuffle-spectrum-residual: [98.27, 1.0095, 0.7775]
        spectrum-shuffle-residual: [98.58, 0.9197, 0.5726]
        spectrum-residual-shuffle: [98.44, 0.8794, 0.5291]
        shuffle-residual-spectrum: [98.53, 0.8153, 0.4709]
