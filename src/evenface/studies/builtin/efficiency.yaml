description: CDN paper, Table 6. Parameters and FLOPs; no data or training
rows:
  xception: {recipe: recce, settings: {detector: plain}}
  recce: recce
  cdn: cdn
tables:
  table-6:
    title: Parameters and FLOPs
    kind: sizes
    published:
      source: the CDN paper, Table 6
      differs: the paper gives neither the input size nor the counter behind its FLOPs
      measures: [parameters, flops, size]
      comparable: [parameters, size]
      values:
        xception: [20.809, 0.85, 79.38]
        recce: [23.817, 2.27, 90.86]
        cdn: [23.818, 1.14, 90.86]
