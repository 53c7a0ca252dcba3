description: PG-FDD, UCF with a demographic branch, a worst-group loss and SAM
detector: pg-fdd
addons: {sam: true}
augment: {mirror: 0}
optimizer: sgd
lr: 5.0e-4
weight_decay: 5.0e-3
epochs: 100
schedule: step
decay_every: 0.6
decay_factor: 0.9
