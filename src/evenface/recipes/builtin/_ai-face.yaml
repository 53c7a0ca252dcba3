# The AI-Face benchmark's shared settings.
extends: ori
batch_size: 128
epochs: 10
augment: {mirror: 0}
