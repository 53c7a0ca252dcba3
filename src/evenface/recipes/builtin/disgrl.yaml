description: DisGRL, with two reconstructions whose errors steer the classifier
detector: disgrl
image_size: 299
batch_size: 28
weight_decay: 1.0e-5
steps: 158150
schedule: step
decay_every: 0.0406
