# What every study knows of the public datasets. Names match whatever their case and punctuation.
spellings:
  ffpp: [FF++, FaceForensics++, FaceForensicspp]
  celeb-df: [celeb-df-v2, celeb-df-v1]
  dfd: [DeepFakeDetection]
  wilddeepfake: [wdf]
  Deepfakes: [DF, FF-DF]
  Face2Face: [F2F, FF-F2F]
  FaceSwap: [FS, FF-FS]
  NeuralTextures: [NT, FF-NT]
sets:
  FF++: {dataset: ffpp, compression: &high [c23, "", c40, raw]}
  FF++ LQ: {dataset: ffpp, compression: &low [c40, "", c23, raw]}
  FF++ c40: {dataset: ffpp, compression: c40}
  DFD: {dataset: dfd, compression: *high}
  DFDC: {dataset: dfdc}
  Celeb-DF: {dataset: celeb-df}
  WildDeepfake: {dataset: wilddeepfake}
  AI-Face: {dataset: ai-face}
  DF: {dataset: ffpp, compression: *low, methods: Deepfakes}
  F2F: {dataset: ffpp, compression: *low, methods: Face2Face}
  FS: {dataset: ffpp, compression: *low, methods: FaceSwap}
  NT: {dataset: ffpp, compression: *low, methods: NeuralTextures}
  all but DF: {dataset: ffpp, compression: *low, methods: [Face2Face, FaceSwap, NeuralTextures]}
  all but F2F: {dataset: ffpp, compression: *low, methods: [Deepfakes, FaceSwap, NeuralTextures]}
  all but FS: {dataset: ffpp, compression: *low, methods: [Deepfakes, Face2Face, NeuralTextures]}
  all but NT: {dataset: ffpp, compression: *low, methods: [Deepfakes, Face2Face, FaceSwap]}
