description: Self-blended images, from genuine faces alone (Shiohara and Yamasaki, CVPR 2022)
backbone: tf_efficientnet_b4.ap_in1k
image_size: 380
normalisation: none
window: {x: 48, y: 64, side: 288}
addons:
  pseudo-fakes: {makers: {sbi: 1}}
  sam: true
augment: {geometry: 1.0, rotation: 0, zoom: [0.9, 1.12], shift: 0.06, colour: 0.5, colour_strength: 0.3, jpeg: 0.5}
optimizer: sgd
lr: 1.0e-3
epochs: 100
schedule: linear
decay_every: 0.25
