description: GenD, CLIP ViT-L/14 with only its LayerNorms tuned
detector: gend
backbone: vit_large_patch14_clip_quickgelu_224.openai
image_size: 224
normalisation: clip
batch_size: 128
augment: {geometry: 1.0, zoom: [0.9, 1.1], shift: 0.1, blur: 0.1, colour: 1.0, jpeg: 1.0}
optimizer: adamw
lr: 3.0e-4
epochs: 30
schedule: cosine
warmup: 0.03333
decay_every: 0.33334
min_lr: 1.0e-5
