description: The fairness paper's baseline, plain cross-entropy
optimizer: sgd
lr: 5.0e-4
weight_decay: 5.0e-3
epochs: 60
