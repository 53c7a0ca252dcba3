description: SPSL, which reads the phase spectrum beside the colours
extends: _bench
detector: spsl
