"""Sun, Yao, Chen, Ding, Li and Ji, Dual Contrastive Learning for General Face Forgery Detection, AAAI 2022."""

from typing import Annotated, Any

import torch
import torch.nn.functional as F
from pydantic import Field, PositiveFloat
from torch import Tensor, nn

from evenface.data.batch import Batch, Needs
from evenface.detectors.base import DETECTORS, Build, Output, binary_losses
from evenface.detectors.two_class import TwoClassDetector
from evenface.layers.backbones import as_feature_map
from evenface.layers.blocks import full_precision
from evenface.layers.high_pass import NoiseResidual
from evenface.layers.modes import evaluating
from evenface.layers.momentum import MomentumCopy
from evenface.layers.signature import signature_maps
from evenface.recipes.settings import Options, Share

HARD_KEYS = 5
TILES = 3
LEFT_OUT = -1e9
"""Stands in for log 0. An infinity would turn an empty sum's gradient into NaN."""


def shuffle_tiles(maps: Tensor, chance: float) -> Tensor:
    """Each map with its 3×3 tiles in a new order, by `chance`. Up to two rows and columns are left over."""
    tile = maps.shape[2] // TILES
    tiled = (..., slice(TILES * tile), slice(TILES * tile))
    shuffled = maps.clone()
    shuffled[tiled] = signature_maps(maps[tiled], ["shuffle"], patch=tile)
    return torch.where(_drawn(maps, chance), shuffled, maps)


def _drawn(images: Tensor, chance: float) -> Tensor:
    return torch.rand(len(images), 1, 1, 1, device=images.device) < chance


def within_image_losses(maps: Tensor, masks: Tensor, labels: Tensor, temperature: float) -> tuple[Tensor, Tensor]:
    """The fakes' term, which parts forged from untouched positions, and the reals', which unites all of them."""
    cells = F.normalize(maps.float().flatten(2))
    similarity = cells.transpose(1, 2) @ cells / temperature
    share = F.adaptive_avg_pool2d(masks, (maps.shape[2], maps.shape[3])).flatten(2)
    fake = (labels == 1)[:, None, None]
    untouched, forged = fake & (share == 0), fake & (share > 0.01)
    alike, unlike = untouched & untouched.mT, untouched & forged.mT

    def log_sum(pairs: Tensor) -> Tensor:
        return torch.where(pairs, similarity, LEFT_OUT).flatten().logsumexp(0)

    return unlike.any() * F.softplus(log_sum(unlike) - log_sum(alike)), (~fake).any() * -log_sum(~fake)


class HardKeys(nn.Module):
    """For each class, its prototype and a queue of its keys that lay nearest to the other's."""

    queues: Tensor
    written: Tensor
    prototypes: Tensor

    def __init__(self, length: int, width: int) -> None:
        super().__init__()
        self.register_buffer("queues", F.normalize(torch.randn(2, length, width), dim=2))
        self.register_buffer("written", torch.zeros(2, 1, dtype=torch.long))
        self.register_buffer("prototypes", torch.zeros(2, width))

    def contrast(self, queries: Tensor, keys: Tensor, labels: Tensor, temperature: float) -> Tensor:
        """The cross-entropy of telling each query's own key from the other class's queue."""
        with_reals, with_fakes = queries @ self.queues.mT
        others = torch.where(labels[:, None] == 1, with_reals, with_fakes)
        logits = torch.cat([(queries * keys).sum(1, keepdim=True), others], 1) / temperature
        return -logits.log_softmax(1)[:, 0].mean()

    def add(self, keys: Tensor, labels: Tensor) -> None:
        classes = torch.arange(2, device=keys.device)[:, None]
        members = labels == classes
        counts = members.sum(1, keepdim=True)
        self.prototypes.lerp_(members.float() @ keys / counts.clamp(min=1), 0.1 * (counts > 0))

        hardness = torch.where(members, self.prototypes.flip(0) @ keys.T, LEFT_OUT)
        hardest = hardness.topk(min(HARD_KEYS, len(keys))).indices
        places = torch.arange(hardest.shape[1], device=keys.device)
        slots = (self.written + places) % self.queues.shape[1]
        entering = places < counts
        self.queues[classes, slots] = torch.where(entering[..., None], keys[hardest], self.queues[classes, slots])
        self.written += entering.sum(1, keepdim=True)


class Embedding(nn.Conv2d):
    """A map as a unit vector with one value for each position."""

    def forward(self, maps: Tensor) -> Tensor:
        return F.normalize(super().forward(maps).float().flatten(1))


class KeyEncoder(nn.Module):
    def __init__(self, backbone: Any, embedding: Embedding) -> None:
        super().__init__()
        self.backbone, self.embedding = backbone, embedding

    def forward(self, x: Tensor) -> Tensor:
        return self.embedding(as_feature_map(self.backbone, self.backbone.forward_features(x)))


@DETECTORS.register("dcl")
class Dcl(TwoClassDetector):
    """Contrasts genuine with forged faces, and forged with untouched regions of one face."""

    class Settings(Options):
        dropout: Share = 0.2
        momentum: Share = 0.999
        temperature: PositiveFloat = 0.07
        queue: Annotated[int, Field(ge=HARD_KEYS)] = 32768
        warmup: Share = 0.1
        """The share of the run in which the backbone trains on cross-entropy alone."""
        residual: Share = 0.5
        """The chance that both views get their high-pass residual added."""
        tiles: Share = 0.75
        """The chance that the query's tiles are shuffled."""

    training_only = ("embedding", "key_encoder", "hard_keys", "high_pass")

    def __init__(self, build: Build) -> None:
        super().__init__(build)
        if not build.loading:
            self.contrast_from = round(self.settings.warmup * build.facts.steps)
            self.high_pass = NoiseResidual()
            self.embedding = Embedding(self.backbone.num_features, 1, 1)
            self.key_encoder = MomentumCopy(KeyEncoder(self.backbone, self.embedding), self.settings.momentum)
            with evaluating(self.key_encoder):
                side = build.recipe.image_size
                width = self.key_encoder(torch.zeros(1, 3, side, side)).shape[1]
            self.hard_keys = HardKeys(self.settings.queue, width)

    @classmethod
    def needs(cls, settings: Any) -> Needs:
        return Needs(views=True, masks=True)

    def prepare_batch(self, batch: Batch) -> Batch:
        assert batch.views is not None and batch.masks is not None
        strength = _drawn(batch.images, self.settings.residual) * self.input_std
        # Red gets the horizontal kernel, then come the two squares.
        queries, keys = (
            view + strength * self.high_pass(self.normalise(view)).roll(1, 1) for view in (batch.images, batch.views)
        )
        shuffled = shuffle_tiles(torch.cat([queries, batch.masks], 1), self.settings.tiles)
        return batch.with_draws(dcl_queries=shuffled[:, :3], dcl_masks=shuffled[:, 3:], dcl_keys=keys)

    def training_pass(self, batch: Batch) -> Output:
        output = self.run(batch.draws["dcl_queries"])
        maps, temperature = output.feature_map, self.settings.temperature
        assert maps is not None
        contrasting = batch.shared["step"] >= self.contrast_from
        # In the warm-up the embedding learns by itself. Left without a gradient, it would decay to nothing.
        queries = self.embedding(torch.where(contrasting, maps, maps.detach()))
        with torch.no_grad():
            keys = self.key_encoder(self.front_end(batch.draws["dcl_keys"]))
        with full_precision(maps):
            across = self.hard_keys.contrast(queries, keys, batch.labels, temperature)
            fakes, reals = within_image_losses(maps, batch.draws["dcl_masks"], batch.labels, temperature)

        share = 0.5 * contrasting
        output.losses = (1 - share) * binary_losses(output.logits, batch.targets)
        output.terms = {"across-images": 0.5 * across, "within-images": share * 0.1 * (fakes + 0.01 * reals)}
        output.saved = {"keys": keys, "labels": batch.labels}
        return output

    def after_step(self, batch: Batch, output: Output) -> None:
        self.key_encoder.follow()
        self.hard_keys.add(output.saved["keys"], output.saved["labels"])
