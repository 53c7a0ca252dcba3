description: UCF, which detects from the traces that all forgery methods share
extends: _bench
detector: ucf
epochs: 5
