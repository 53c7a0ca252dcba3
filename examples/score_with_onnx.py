"""Score one face with ONNX Runtime alone: no PyTorch and no evenface.

    python score_with_onnx.py model.onnx crop.png

`crop.png` is a wide aligned crop, as `evenface prepare` writes them. The model's `crop` metadata says how to make one.
"""

import json
import sys

import numpy as np
import onnxruntime
from PIL import Image

model_file, crop_file = sys.argv[1:]
session = onnxruntime.InferenceSession(model_file, providers=["CPUExecutionProvider"])
crop = np.asarray(Image.open(crop_file).convert("RGB"))
(score,) = session.run(["score"], {"images": crop[None]})[0]

# The p-value is the face's rank among the genuine faces that the model was calibrated on.
logits = np.array(json.loads(session.get_modelmeta().custom_metadata_map["calibration"])["logits"])
genuine_scores = (1 / (1 + np.exp(-logits))).astype(np.float32)
p_value = (1 + np.sum(genuine_scores >= score)) / (len(logits) + 1)
print(json.dumps({"score": float(score), "p_value": float(p_value)}))
