description: CORE with its strong views and weight, for testing across datasets
extends: core
addons: {core: {weight: 100}}
augment:
  {erase: 0, geometry: 0.5, rotation: 10, zoom: [0.8, 1.2], shift: 0.1, colour: 0.7, grey: 0.2, blur: 0.05,
   noise: 0.1, jpeg: 0.5, jpeg_quality: [60, 100]}
