description: Contrastive desensitization, RECCE's network trained across styles
extends: recce
detector: cdn
batch_size: 16
