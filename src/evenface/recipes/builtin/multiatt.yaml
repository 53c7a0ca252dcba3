# The second of the published run's two phases. docs/detectors.md gives both commands.
description: MultiAtt, with several attention maps over shallow textures
detector: multiatt
backbone: tf_efficientnet_b4.ap_in1k
image_size: 380
batch_size: 15
optimizer: adamw
lr: 1.0e-4
weight_decay: 1.0e-6
epochs: 30
schedule: step
decay_every: 0.16667
