description: LTW, meta-learning with a learned weight for each image
extends: _meta-learning
addons: {ltw: {}}
