"""Public datasets as they are downloaded. `reading.read_source` turns one into a manifest's rows."""

from typing import NamedTuple


class Layout(NamedTuple):
    reader: str
    """The module in this folder and its function from a `Download` to rows."""
    title: str
    looks_for: str


KNOWN = {
    "ffpp": Layout(
        "faceforensics.read_ffpp", "FaceForensics++", "original_sequences/youtube/ and manipulated_sequences/"
    ),
    "dfd": Layout(
        "faceforensics.read_dfd",
        "DeepFakeDetection",
        "original_sequences/actors/ and manipulated_sequences/DeepFakeDetection/",
    ),
    "celeb-df": Layout("celebdf.read", "Celeb-DF v1 and v2", "Celeb-real/, YouTube-real/ and Celeb-synthesis/"),
    "dfdc": Layout("dfdc.read", "DFDC, full or Kaggle's sample", "videos with metadata.json or labels.csv"),
    "dfdc-preview": Layout("dfdc.read_preview", "DFDC preview", "videos with dataset.json"),
    "wilddeepfake": Layout("wilddeepfake.read", "WildDeepfake", "real_train/, fake_train/, real_test/ and fake_test/"),
    "ai-face": Layout("annotated.read_ai_face", "AI-Face v1 and v2", "train.csv or test.csv with an Image Path column"),
    "fairness-crops": Layout(
        "annotated.read_fairness_crops",
        "Annotated crops of the fairness papers",
        "realtrain.csv, faketrain.csv, test.csv and the like, with an img_path column",
    ),
    "deepfakebench": Layout("deepfakebench.read", "DeepfakeBench's preprocessed crops", "frames/<video>/<number>.png"),
    "folders": Layout("folders.read", "Sorted pictures and videos", "real/ and fake/"),
}

LAYOUTS = {name: f"{layout.title}: {layout.looks_for}" for name, layout in KNOWN.items()}
"""Each layout's name and a one-line description."""
