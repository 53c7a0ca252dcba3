description: MLDG, in which a step on some forgery methods must help on another
extends: _meta-learning
addons: {mldg: {}}
