description: Fairness paper, Figure 2. Distances between a fake, its target and its donor; no training
tables:
  triplets:
    title: Distances within triplets
    kind: triplets
    test: [FF++, others]
    published:
      source: the fairness paper, Section 3
      differs: the paper gives neither its crops nor how it scaled images and spectra, so only the order of two distances compares
      measures: [fake_target, target_donor]
      values:
        pixels: [42, 114]
        power spectrum: [13, 17]
