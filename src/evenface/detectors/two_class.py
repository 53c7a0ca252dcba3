"""What the detectors that are one backbone and a two-class head have in common."""

from torch import Tensor, nn

from evenface.detectors.base import Build, Detector, Output
from evenface.layers.backbones import as_feature_map, feature_width
from evenface.layers.blocks import two_class_head


class TwoClassDetector(Detector):
    """A subclass changes `front_end`, `encode` or `pool`. Its settings may have a `dropout`."""

    def __init__(self, build: Build, *, frozen: bool = False) -> None:
        super().__init__(build)
        self.backbone = build.backbone(frozen=frozen)
        dropout = getattr(self.settings, "dropout", 0.0)
        self.head = nn.Sequential(nn.Dropout(dropout), *two_class_head(feature_width(self.backbone)))

    def encode(self, x: Tensor) -> Tensor:
        return self.backbone.forward_features(x)

    def pool(self, maps: Tensor) -> Tensor:
        return self.backbone.forward_head(maps, pre_logits=True)

    def run(self, images: Tensor) -> Output:
        maps = self.encode(self.front_end(images))
        features = self.pool(maps)
        return Output(self.head(features)[:, 0], features, as_feature_map(self.backbone, maps))
