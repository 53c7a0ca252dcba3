description: DAG-FDD, which trains on the worst-served images
extends: _ai-face
addons: {dag-fdd: {}}
