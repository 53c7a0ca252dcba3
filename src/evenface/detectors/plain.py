"""Any timm backbone with one logit."""

from torch import Tensor, nn

from evenface.detectors.base import DETECTORS, Build, Detector, Output
from evenface.layers.backbones import as_feature_map, feature_width
from evenface.recipes.settings import Options, Share


@DETECTORS.register("plain")
class Plain(Detector):
    """A backbone, pooling and a linear head."""

    class Settings(Options):
        dropout: Share = 0.0

    def __init__(self, build: Build) -> None:
        super().__init__(build)
        self.backbone = build.backbone()
        self.dropout = nn.Dropout(self.settings.dropout)
        self.head = nn.Linear(feature_width(self.backbone), 1)

    def run(self, images: Tensor) -> Output:
        maps = self.backbone.forward_features(self.front_end(images))
        features = self.backbone.forward_head(maps, pre_logits=True)
        logits = self.head(self.dropout(features)).squeeze(1)
        return Output(logits, features, as_feature_map(self.backbone, maps))
