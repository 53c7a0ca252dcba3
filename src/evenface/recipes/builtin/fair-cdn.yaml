description: Both papers at once, CDN with anchoring, the individual-fairness loss and SAM
extends: cdn
addons: {anchoring: {}, individual-fairness: {}, sam: {}}
