"""Training one network with PyTorch. `mastotherm.regions.detector` runs the result without it."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from mastotherm import View
from mastotherm.io.archive import Arrays
from mastotherm.regions.detector import CELL, CELL_CENTRES, INCOMPLETE, LAYERS, USUAL_RADIUS
from training.augment import no_torso, vary
from training.examples import TARGETS, Example

STEPS = 2000  # more would only learn the reference's quirks
_TARGET_WEIGHTS = torch.tensor([0.7, 1, 0.5, 0.3])[:, None]


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        inputs = [2, *(channels for channels, _, _ in LAYERS)]
        self.layers = nn.ModuleList(
            nn.Sequential(
                nn.Conv2d(before, after, 3, stride, dilation, dilation, bias=False),
                nn.BatchNorm2d(after),
            )
            for before, (after, stride, dilation) in zip(inputs, LAYERS, strict=False)
        )
        self.votes = nn.Linear(inputs[-1], len(TARGETS) * 2 * 4)
        self.logits = nn.Linear(2 * inputs[-1], INCOMPLETE + 1)
        nn.init.zeros_(self.votes.weight)

    def forward(self, frames: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        """The logits, and for each cell, target and side its share and its proposal."""
        maps = frames.permute(0, 3, 1, 2)
        with torch.autocast("cpu", torch.bfloat16):
            for layer in self.layers:
                filtered = layer(maps).relu()
                maps = maps + filtered if maps.shape == filtered.shape else filtered
        cells = maps.float().flatten(2).transpose(1, 2)
        votes = self.votes(functional.dropout1d(cells.mT, 0.15, self.training).mT).unflatten(
            2, (len(TARGETS), 2, 4)
        )
        centres = torch.from_numpy(CELL_CENTRES)[:, None, None] + CELL * votes[..., 1:3]
        proposals = torch.cat([centres, votes[..., 3:] + np.log(USUAL_RADIUS)], dim=-1)
        pooled = torch.cat([cells.mean(1), cells.amax(1)], dim=1)
        return self.logits(pooled), votes[..., :1].softmax(1), proposals

    def arrays(self) -> Arrays:
        """With each batch norm folded into its convolution, and only the circles' votes."""
        tensors = {
            "votes": self.votes.weight[:8].T,
            "votes_bias": self.votes.bias[:8],
            "logits": self.logits.weight.T,
            "logits_bias": self.logits.bias,
        }
        for number, layer in enumerate(self.eval().layers):
            fused = nn.utils.fuse_conv_bn_eval(*layer)
            tensors[f"kernel{number}"] = fused.weight.permute(2, 3, 1, 0).flatten(0, 2)
            tensors[f"bias{number}"] = fused.bias
        return {name: each.detach().contiguous().half().numpy() for name, each in tensors.items()}


def fit(real: Sequence[Example], synthetic: Sequence[Example], seed: int) -> Arrays:
    torch.manual_seed(seed)
    rng, network = np.random.default_rng(seed), Network().to(memory_format=torch.channels_last)
    frontal = [each for each in real if each.view is View.FRONTAL]
    batch = [
        (5, [each for each in frontal if not np.isnan(each.marks[0]).all()]),
        (10, frontal),
        (1, [each for each in frontal if each.incomplete]),
        (9, [each for each in real if each.view is not View.FRONTAL]),
        (3, synthetic),
    ]
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, 6e-3, total_steps=STEPS, pct_start=0.1
    )
    for _ in range(STEPS):
        samples = [
            vary(pool[i], rng) for size, pool in batch for i in rng.integers(len(pool), size=size)
        ]
        samples += [no_torso(real, rng) for _ in range(6)]
        frames, *truth = (torch.from_numpy(np.array(part)) for part in zip(*samples, strict=True))
        optimiser.zero_grad()
        _loss(*network(frames), *truth).backward()
        optimiser.step()
        schedule.step()
    return network.arrays()


def _loss(
    logits: torch.Tensor,
    shares: torch.Tensor,
    proposals: torch.Tensor,
    classes: torch.Tensor,
    marks: torch.Tensor,
    incomplete: torch.Tensor,
) -> torch.Tensor:
    known, marks = ~marks.isnan().any(-1), marks.float().nan_to_num(1)
    truth = torch.cat([marks[..., :2], marks[..., 2:].log()], dim=-1)
    units = torch.tensor([USUAL_RADIUS, USUAL_RADIUS, 1])
    # The weighted mean must be right, and so should each cell that has a say in it.
    error = ((shares * proposals).sum(1) - truth) / units
    of_mean = error.abs().sum(-1)
    of_cells = (shares * ((proposals - truth[:, None]) / units).abs()).sum((1, -1))
    spread = (shares * (shares + 1e-9).log()).sum((1, -1))
    located = ((of_mean + 0.5 * of_cells + 0.01 * spread) * known * _TARGET_WEIGHTS).sum() / len(
        marks
    )
    torso = ~incomplete.isnan()
    amiss = functional.binary_cross_entropy_with_logits(
        logits[torso, INCOMPLETE], incomplete[torso].float()
    )
    return located + 0.3 * functional.cross_entropy(logits[:, :INCOMPLETE], classes) + 0.2 * amiss
