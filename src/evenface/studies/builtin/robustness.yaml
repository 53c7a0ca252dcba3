description: Fairness paper, Figures 4 and 6. Curves under JPEG, brightness, rotation, colour and blur
rows: {ori: ori, naive: naive, fair: fair}
tables:
  robustness:
    title: Under post-processing
    note: The levels are evenface's own.
    train: FF++
    test: FF++
    measures: [auc, l_naive, l_star]
    alterations: [jpeg, brightness_contrast, rotation, hsv, blur]
