description: RFM, which erases what the detector looks at most
addons: {rfm: {}}
# A 224 px crop of the face at 256 px: central in testing, and up to 16 px off in training.
image_size: 224
window: {x: 24, y: 24, side: 336}
augment: {geometry: 1, rotation: 0, shift: 0.07}
normalisation: quarter
batch_size: 16
