description: CDN paper, Figures 4a, 6, 9 and 10. ROC curves, reconstructions with residuals, t-SNE and Grad-CAM
seeds: 1
rows:
  xception: {recipe: recce, settings: {detector: plain}}
  recce: recce
  cdn: cdn
tables:
  roc:
    title: ROC curves and reconstructions
    train: FF++
    test: FF++
    measures: [tpr_at_fpr_0.001, fpr_at_tpr_0.85]
    pictures: [roc, reconstructions]
    note: A rate of 0.1 % takes 1,000 genuine faces, and has no figure with fewer.
    published:
      source: the CDN paper, the text to Figure 4
      differs: the paper samples its own frames and cuts its own crops
      values:
        xception: [68.39, 0.84]
        recce: [62.70, 0.53]
        cdn: [84.4, 0.14]
  t-sne:
    title: Features across datasets
    train: FF++ LQ
    test: [FF++ LQ, DFDC, WildDeepfake]
    pictures: t-sne
  grad-cam:
    title: Grad-CAM under compression and attack
    rows: cdn
    train: FF++
    test: FF++
    alterations: [jpeg 20, pgd]
    pictures: grad-cam
