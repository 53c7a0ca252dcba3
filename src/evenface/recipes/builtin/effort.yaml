description: Effort, CLIP ViT-L/14 with one singular direction of each attention matrix tuned
extends: _bench
detector: effort
backbone: vit_large_patch14_clip_quickgelu_224.openai
image_size: 224
normalisation: clip
