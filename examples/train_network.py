"""Train a small network on exported patches, and audit its held-out scores.

It needs PyTorch. Run it as: python train_network.py STUDY OUT [EPOCHS]
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl
import torch
from torch import nn
from torch.utils.data import DataLoader, Dataset

import mastotherm


class Patches(Dataset):
    """Each image as two channels, the left and the right breast, with its label."""

    def __init__(self, folder, table):
        self.folder, self.rows = folder, table.select("file", "label").rows()

    def __len__(self):
        return len(self.rows)

    def __getitem__(self, index):
        name, label = self.rows[index]
        with np.load(self.folder / name) as file:
            pixels, mask = file["pixels"], file["mask"]
        # Her overall temperature follows the room, so only the differences are kept.
        return (pixels - np.median(pixels[mask])) * mask, np.float32(label)


class Network(nn.Module):
    """Scores each breast with the same weights. The higher score is the image's."""

    def __init__(self):
        super().__init__()
        self.breast = nn.Sequential(
            nn.AvgPool2d(5),
            nn.Conv2d(1, 8, 5, stride=2),
            nn.ReLU(),
            nn.Conv2d(8, 16, 3, stride=2),
            nn.ReLU(),
            nn.AdaptiveMaxPool2d(1),
            nn.Flatten(),
            nn.Linear(16, 1),
        )

    def forward(self, images):
        return self.breast(images.flatten(0, 1)[:, None]).view(-1, 2).amax(dim=1)


def train(patches, epochs):
    network = Network()
    optimiser = torch.optim.Adam(network.parameters(), lr=0.003)
    for _ in range(epochs):
        for images, labels in DataLoader(patches, batch_size=8, shuffle=True):
            optimiser.zero_grad()
            nn.functional.binary_cross_entropy_with_logits(network(images), labels).backward()
            optimiser.step()
    return network.eval()


@torch.no_grad()
def score(network, patches):
    batches = DataLoader(patches, batch_size=32)
    return torch.cat([network(images).sigmoid() for images, _ in batches]).numpy()


def main(study, out, epochs=10):
    torch.manual_seed(0)
    out, held_out = Path(out), []
    table = mastotherm.Study(study).patches(out, folds=5)
    for fold in table["fold"].unique().sort():
        training, test = table.filter(pl.col("fold") != fold), table.filter(fold=fold)
        network = train(Patches(out, training), int(epochs))
        probability = score(network, Patches(out, test))
        held_out.append(test.select("patient", "label", "fold", probability=probability))
    # The audit averages a patient's rows. The study adds its covariates and the background control.
    print(mastotherm.audit(pl.concat(held_out), study=study, out=out / "audit"))
    print("The report is", out / "audit/report.html")


if __name__ == "__main__":
    main(*sys.argv[1:])
