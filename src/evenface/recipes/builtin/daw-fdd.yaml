description: DAW-FDD, which trains on the worst-served demographic groups
extends: _ai-face
addons: {daw-fdd: {}}
