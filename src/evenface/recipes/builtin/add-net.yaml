description: Add-Net, which masks the early maps with the face's outline
detector: add-net
image_size: 224
lr: 1.0e-4
