description: Fairness paper, Table 2. Three backbones trained on FF++ and tested across datasets
rows:  # Naive's weight and tau are from the paper's Table 9
  xception-ori: ori
  xception-naive: naive
  xception-fair: fair
  resnet50-ori: {recipe: ori, settings: &resnet {backbone: resnet50.a1_in1k}}
  resnet50-naive:
    recipe: naive
    settings: {backbone: resnet50.a1_in1k, addons.individual-fairness: {weight: 0.00005, tau: 0.001}}
  resnet50-fair: {recipe: fair, settings: *resnet}
  efficientnet-b3-ori: {recipe: ori, settings: &efficientnet {backbone: efficientnet_b3.ra2_in1k}}
  efficientnet-b3-naive:
    recipe: naive
    settings: {backbone: efficientnet_b3.ra2_in1k, addons.individual-fairness: {weight: 0.0005, tau: 0.001}}
  efficientnet-b3-fair: {recipe: fair, settings: *efficientnet}
tables:
  table-2:
    title: Backbones across datasets
    train: FF++
    test: [FF++, DFDC, Celeb-DF, DFD]
    measures: [auc, l_naive, l_star]
    published:
      source: the fairness paper, Table 2
      differs: the paper has its own splits and crops, and takes L_naive and L* over pairs within test batches
      values:
        xception-ori: [92.76, 1.5928, 1.2472, 58.81, 3.4204, 2.9289, 62.65, 1.6279, 1.2760, 68.20, 2.1728, 1.7757]
        xception-naive: [93.12, 1.3977, 1.1082, 57.71, 2.3442, 1.9277, 71.76, 1.7519, 1.4132, 64.77, 2.2195, 1.8446]
        xception-fair: [98.53, 0.8153, 0.4709, 62.06, 0.8063, 0.8054, 76.62, 1.1957, 0.8221, 80.76, 1.2699, 0.8791]
        resnet50-ori: [94.32, 2.3504, 1.8718, 59.49, 3.6806, 3.1626, 65.61, 3.3638, 2.8932, 71.86, 3.0166, 2.5175]
        resnet50-naive: [95.71, 1.3807, 1.0757, 59.66, 2.6222, 2.2041, 77.96, 2.1250, 1.7724, 71.21, 1.9494, 0.9494]
        resnet50-fair: [96.89, 0.7941, 0.4508, 62.49, 1.0033, 0.6355, 80.64, 0.8213, 0.4841, 79.27, 1.1173, 0.7377]
        efficientnet-b3-ori: [95.92, 1.7932, 1.4577, 57.81, 5.4014, 4.9215, 62.35, 1.3927, 1.0483, 75.54, 2.6022, 2.1948]
        efficientnet-b3-naive: [96.79, 1.2498, 0.8575, 55.94, 1.9404, 1.4838, 63.38, 1.0590, 0.6686, 78.84, 1.9728, 1.5120]
        efficientnet-b3-fair: [97.88, 0.7907, 0.3940, 59.44, 0.6943, 0.3403, 68.56, 0.4827, 0.1521, 83.14, 0.9088, 0.4896]
