description: DCL, contrastive learning across images and within them
detector: dcl
backbone: tf_efficientnet_b4.ns_jft_in1k
image_size: 299
augment: {geometry: 1.0, rotation: 30, zoom: [1.0, 1.41], colour: 0.7, grey: 0.1, noise: 0.1, erase: 0.1, blur: 0.05}
weight_decay: 1.0e-5
epochs: 30
schedule: step
decay_every: 0.33334
decay_factor: 0.1
