description: The fairness paper's method, anchoring with the individual-fairness loss and SAM
extends: ori
addons: {anchoring: {}, individual-fairness: {}, sam: {}}
