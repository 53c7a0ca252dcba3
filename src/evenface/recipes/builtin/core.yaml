description: CORE, which gives two views of a face the same feature; its settings within a dataset
addons: {core: {}}
image_size: 299
epochs: 30
augment: {erase: 0.33, geometry: 0.33, rotation: 0, zoom: [1.0, 1.14], shift: 0.05}
