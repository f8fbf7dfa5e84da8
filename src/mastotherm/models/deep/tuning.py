"""Fine-tuning a CNN's last stage, cheaply enough to cross-validate on a CPU."""

import copy
import math
from functools import lru_cache

import cv2
import numpy as np
import torch
from numpy.typing import NDArray

from mastotherm.core.errors import MastothermError
from mastotherm.features.deep.backbone import DEVICE, Backbone, channels, load_backbone, repeatable
from mastotherm.features.deep.pixels import SIZE
from mastotherm.models.classifiers.base import Examples
from mastotherm.models.deep.twin import STEMS, Twin, breast_pictures, split_stages

#: Degrees turned, and zoom. They are few and fixed, so that the frozen stages see each only once.
POSES = ((0, 1.0), (0, 1.15), (8, 1.0), (-8, 1.0), (14, 1.1), (-14, 1.1))
BATCH = 16  # images
STAGE_RATE, HEAD_RATE = 1e-4, 2e-3


def fine_tune(network: str, examples: Examples, *, epochs: int, seed: int) -> Twin:
    """Fine-tune a pretrained network's last stage and a new head."""
    backbone = load_backbone(network)
    if (kind := backbone.model.config.model_type) not in STEMS:
        raise MastothermError(
            f"network {network}: cnn tunes {', '.join(STEMS)} models, and this is a {kind}.\n"
            "Use it for embeddings instead."
        )
    rng = np.random.default_rng(seed)
    rows = np.concatenate([draw_epoch(examples, rng) for _ in range(epochs)])
    batches = np.array_split(rows, math.ceil(len(rows) / BATCH))
    features = examples.features.astype(np.float32, copy=False)

    twin = Twin(copy.deepcopy(backbone.model), backbone.colours)
    twin.last.requires_grad_(True)
    twin.head.train()  # the backbone keeps its batch statistics: these batches are too small
    groups = [
        {"params": twin.last.parameters(), "lr": STAGE_RATE},
        {"params": twin.head.parameters(), "lr": HEAD_RATE},
    ]
    optimiser = torch.optim.AdamW(groups, fused=True)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, len(batches))
    with repeatable():
        for step, batch in enumerate(batches, start=1):
            # A plain mean at first, or else a short fit would end with arbitrary statistics.
            twin.head[0].momentum = max(0.1, 1 / step)
            maps = [
                _early_maps(backbone, features[row].tobytes(), POSES[rng.integers(len(POSES))])
                for row in batch
            ]
            labels = torch.tensor(examples.labels[batch], dtype=torch.float32, device=DEVICE)
            logits = twin.logits(torch.stack(maps))
            torch.nn.functional.binary_cross_entropy_with_logits(logits, labels).backward()
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
    twin.head.eval()
    return twin


def draw_epoch(examples: Examples, rng: np.random.Generator) -> NDArray[np.intp]:
    """Draw a row from each patient's worth of weight, in random order."""
    shares = np.cumsum(examples.weights) / examples.weights.sum()
    draws = max(examples.patients, 2)  # a batch of one has no spread to standardise by
    marks = (np.arange(draws) + rng.random(draws)) / draws
    return rng.permutation(np.searchsorted(shares[:-1], marks, side="right"))


@lru_cache(maxsize=2048)  # 300 MB for ResNet-18
def _early_maps(backbone: Backbone, row: bytes, pose: tuple[float, float]) -> torch.Tensor:
    """The frozen stages' output. It knows no diagnosis, so all folds can share it.

    Each image runs alone, so that no rounding depends on what was remembered.
    """
    turn = cv2.getRotationMatrix2D(((SIZE - 1) / 2,) * 2, *pose)
    posed = [
        cv2.warpAffine(picture, turn, (SIZE, SIZE), borderMode=cv2.BORDER_REPLICATE)
        for picture in breast_pictures(np.frombuffer(row, np.float32))
    ]
    early, _ = split_stages(backbone.model)
    return early(channels(np.array(posed, np.float32), backbone.colours))
