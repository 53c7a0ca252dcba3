description: Fairness paper, Tables 3 and 7. Published detectors without and with the method
# The paper trains all its models alike.
settings: {optimizer: sgd, lr: 5.0e-4, weight_decay: 5.0e-3, schedule: constant, epochs: 60, batch_size: 32, image_size: 256}
rows:
  ucf: ucf
  fair-ucf: {recipe: ucf, settings: {fair: true}}
  core: core
  fair-core: {recipe: core, settings: {fair: true}}
  recce: recce
  fair-recce: {recipe: recce, settings: {fair: true}}
  f3net: f3net
  fair-f3net: {recipe: f3net, settings: {fair: true}}
  spsl: spsl
  fair-spsl: {recipe: spsl, settings: {fair: true}}
  srm: srm
  fair-srm: {recipe: srm, settings: {fair: true}}
  dag-fdd: dag-fdd
  fair-dag-fdd: {recipe: dag-fdd, settings: {fair: true}}
  daw-fdd: daw-fdd
  fair-daw-fdd: {recipe: daw-fdd, settings: {fair: true}}
  pg-fdd: pg-fdd
  fair-pg-fdd: {recipe: pg-fdd, settings: {fair: true}}
  vit: {recipe: ori, settings: &vit {backbone: vit_base_patch16_224, image_size: 224}}
  fair-vit: {recipe: fair, settings: *vit}
tables:
  table-3:
    title: Detectors without and with the method
    train: FF++
    test: FF++
    measures: [auc, l_naive, l_star]
    published:
      source: the fairness paper, Table 3, and Table 7 for the ViT
      differs: the paper has its own splits and crops, and takes L_naive and L* over pairs within test batches
      values:
        ucf: [97.27, 1.1040, 0.8617]
        fair-ucf: [97.44, 0.8617, 0.6366]
        core: [96.11, 0.7020, 0.4326]
        fair-core: [97.06, 0.5294, 0.2900]
        recce: [96.49, 0.6082, 0.3504]
        fair-recce: [97.12, 0.5128, 0.2950]
        f3net: [96.76, 1.4364, 1.0940]
        fair-f3net: [97.60, 0.8612, 0.6047]
        spsl: [96.64, 1.9358, 1.5563]
        fair-spsl: [97.31, 1.1792, 0.8418]
        srm: [96.29, 0.9203, 0.5797]
        fair-srm: [97.06, 0.6867, 0.3688]
        dag-fdd: [97.13, 1.1014, 0.8634]
        fair-dag-fdd: [97.33, 0.9371, 0.6918]
        daw-fdd: [97.46, 1.0150, 0.7195]
        fair-daw-fdd: [97.66, 0.9933, 0.6995]
        pg-fdd: [97.59, 0.8538, 0.6063]
        fair-pg-fdd: [97.93, 0.7022, 0.4676]
        vit: [88.80, 1.8851, 1.50888]
        fair-vit: [90.00, 1.6928, 1.32843]
  table-7:
    title: The same, across datasets
    rows: [ucf, fair-ucf, srm, fair-srm, pg-fdd, fair-pg-fdd, vit, fair-vit]
    train: FF++
    test: [FF++, DFDC, Celeb-DF, DFD]
    measures: [auc, l_naive, l_star]
    published:
      source: the fairness paper, Table 7
      differs: the paper has its own splits and crops, and takes L_naive and L* over pairs within test batches
      values:
        ucf: [97.27, 1.1040, 0.8617, 60.39, 2.8065, 2.3675, 71.06, 1.8744, 1.5470, 81.09, 1.9635, 1.6595]
        fair-ucf: [97.44, 0.8617, 0.6366, 61.98, 2.4550, 2.0435, 74.59, 1.3544, 1.0527, 83.09, 1.7670, 1.4532]
        srm: [96.29, 0.9203, 0.5797, 59.65, 0.4414, 0.1546, 72.67, 0.7820, 0.4252, 80.16, 0.7786, 0.4357]
        fair-srm: [97.06, 0.6867, 0.3688, 62.29, 0.3531, 0.1065, 75.22, 0.5234, 0.2039, 82.01, 0.5295, 0.2262]
        pg-fdd: [97.59, 0.8538, 0.6063, 60.27, 2.1680, 1.7380, 72.82, 1.8156, 1.4588, 81.91, 1.3932, 1.0854]
        fair-pg-fdd: [97.93, 0.7022, 0.4676, 61.28, 1.4271, 1.0366, 75.64, 0.9235, 0.6308, 83.46, 1.1473, 0.8702]
        vit: [88.80, 1.8851, 1.50888, 60.41, 1.9812, 1.5934, 79.73, 1.6452, 1.2792, 73.03, 1.9154, 1.5267]
        fair-vit: [90.00, 1.6928, 1.32843, 61.71, 1.8799, 1.4911, 81.39, 1.4001, 1.0391, 74.36, 1.5569, 1.1756]
