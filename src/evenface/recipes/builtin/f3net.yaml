description: F3Net, which classifies learned frequency bands
extends: _bench
detector: f3net
