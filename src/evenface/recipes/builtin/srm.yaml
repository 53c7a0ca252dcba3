description: SRM, with one stream on colour and one on high-pass noise
extends: _bench
detector: srm
