# DeepfakeBench's shared settings.
weight_decay: 5.0e-4
augment: {geometry: 0.5, blur: 0.5, colour: 0.5, jpeg: 0.5}
