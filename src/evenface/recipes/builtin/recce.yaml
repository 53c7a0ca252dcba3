description: RECCE, which learns to rebuild genuine faces
detector: recce
image_size: 299
weight_decay: 1.0e-5
steps: 90000
schedule: step
decay_every: 0.25
