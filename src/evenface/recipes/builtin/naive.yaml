description: The fairness paper's Naive baseline, its loss on pixel distances
extends: ori
addons:
  individual-fairness: {steps: [], weight: 0.005, tau: 1.0e-4}
