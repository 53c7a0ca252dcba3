description: CDN paper, Tables 11 and 12. The three loss weights, and the share α of restyled faces
rows:
  0.05/0.1/0.2: {recipe: cdn, settings: {network: {denoising_weight: 0.05, domain_weight: 0.2}}}
  0.1/0.1/0.1: cdn
  0.1/0.05/0.1: {recipe: cdn, settings: {network.intrinsic_weight: 0.05}}
  alpha-0.1: {recipe: cdn, settings: {network.alpha: 0.1}}
  alpha-0.3: {recipe: cdn, settings: {network.alpha: 0.3}}
  alpha-0.8: {recipe: cdn, settings: {network.alpha: 0.8}}
tables:
  table-11:
    title: The loss weights
    note: A line gives the weights of L_d, L_i and L_s (Eq. 31). The paper prints 0.1/0.1/0.1 twice, with other figures.
    rows: [0.05/0.1/0.2, 0.1/0.1/0.1, 0.1/0.05/0.1]
    train: WildDeepfake
    test: WildDeepfake
    measures: [auc, accuracy]
    published:
      source: the CDN paper, Table 11
      differs:
        - the paper samples its own frames and cuts its own crops
        - it names no dataset, and its figures lie near those for WildDeepfake
      values:
        0.05/0.1/0.2: [91.22, 84.19]
        0.1/0.1/0.1: [92.50, 84.82]
        0.1/0.1/0.1 again: [91.46, 84.12]
        0.1/0.05/0.1: [91.36, 84.38]
  table-12:
    title: The share α
    rows: [alpha-0.1, alpha-0.3, alpha-0.8]
    train: FS
    test: DF
    measures: [auc, accuracy, false_alarm_rate]
    plot: sweep
    published:
      source: the CDN paper, Table 12
      differs:
        - the paper samples its own frames and cuts its own crops
        - it calls the last figure a false acceptance rate, read here as false alarms
      values:
        alpha-0.1: [81.01, 68.26, 22.06]
        alpha-0.3: [84.13, 68.61, 7.29]
        alpha-0.8: [59.12, 53.17, 13.84]
