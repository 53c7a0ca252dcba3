# LTW's settings, which MLDG takes too: its own are for a small network on fixed features.
backbone: tf_efficientnet_b4.aa_in1k
image_size: 224
normalisation: imagenet
batch_size: 128
lr: 1.0e-3
schedule: step
decay_every: 0.5
decay_factor: 0.1
