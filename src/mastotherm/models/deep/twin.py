"""One CNN that looks at each breast, and a head that cannot tell left from right."""

import json
from typing import Self

import numpy as np
import torch
import transformers
from scipy.special import expit
from torch import nn

from mastotherm.core.types import Doubles, Floats
from mastotherm.features.deep.backbone import DEVICE, channels, repeatable
from mastotherm.features.deep.networks import shades
from mastotherm.features.deep.pixels import SIZE
from mastotherm.io.archive import Arrays, nested, under

#: The architectures that are a stem and then stages, with what each calls its stem.
STEMS = {
    "resnet": "embedder",
    "regnet": "embedder",
    "convnext": "embeddings",
    "convnextv2": "embeddings",
}

_ROWS_AT_ONCE = 16


def breast_pictures(row: Floats) -> Floats:
    """Turn an image's `Pixels` into (breast, row, column) shades."""
    return shades(row.reshape(-1, SIZE, SIZE))


def split_stages(model: nn.Module) -> tuple[nn.Module, nn.Module]:
    """Split a network into all before its last stage, and that stage."""
    *early, last = model.encoder.stages
    return nn.Sequential(getattr(model, STEMS[model.config.model_type]), *early), last


class Twin:
    """A network with the same weights for both breasts."""

    def __init__(self, model: nn.Module, colours: Floats) -> None:
        self.config, self.colours = model.config, colours
        self.early, self.last = split_stages(model)
        width = 2 * model.config.hidden_sizes[-1]
        self.head = nn.Sequential(
            # Standardised input lets a few dozen steps suffice, whatever the backbone's scale.
            nn.BatchNorm1d(width, eps=1e-3, affine=False, device=model.device),
            nn.Linear(width, 1, device=model.device),
        )
        for weights in self.head.parameters():
            nn.init.zeros_(weights)
        self.layers = nn.ModuleDict({"early": self.early, "last": self.last, "head": self.head})
        self.layers.eval()

    def logits(self, maps: torch.Tensor) -> torch.Tensor:
        """Score the early stages' (image, breast, channel, row, column) output."""
        breasts = self.last(maps.flatten(0, 1)).mean((2, 3)).unflatten(0, maps.shape[:2])
        difference = breasts.amax(1) - breasts.amin(1)  # zero for a lone breast
        return self.head(torch.cat([breasts.mean(1), difference], dim=1))[:, 0]

    def probabilities(self, features: Floats) -> Doubles:
        """Return each row's probability."""
        logits = np.empty(len(features))
        with repeatable(), torch.no_grad():
            for start in range(0, len(features), _ROWS_AT_ONCE):
                rows = slice(start, start + _ROWS_AT_ONCE)
                pictures = np.concatenate([breast_pictures(row) for row in features[rows]])
                maps = self.early(channels(pictures, self.colours))
                logits[rows] = self.logits(maps.unflatten(0, (len(logits[rows]), -1))).cpu().numpy()
        if not np.isfinite(logits).all():
            raise ValueError("the network's scores are not finite")
        return np.asarray(expit(logits))

    def arrays(self) -> Arrays:
        """Return its configuration and weights as plain arrays."""
        weights = {name: each.cpu().numpy() for name, each in self.layers.state_dict().items()}
        config = np.frombuffer(self.config.to_json_string().encode(), np.uint8)
        return {"config": config, "colours": self.colours.copy(), **nested({"weights": weights})}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        """Rebuild it from `arrays`. Raise ValueError or KeyError if they are not sound."""
        settings, colours = json.loads(arrays["config"].tobytes()), arrays["colours"]
        try:
            if settings["model_type"] not in STEMS:
                raise ValueError(f"{settings['model_type']!r} is not a known architecture")
            if not all(np.isfinite(array).all() for array in arrays.values()):
                raise ValueError("some are not finite")
            if colours.shape != (2, 3) or (colours[1] <= 0).any():
                raise ValueError("the channels' means and deviations are wrong")
            config = transformers.AutoConfig.for_model(**settings)
            with torch.device("meta"):  # no memory is taken before the shapes are checked
                model = transformers.AutoModel.from_config(config, attn_implementation="eager")
                twin = cls(model, colours)
            weights = {
                name: torch.tensor(array, device=DEVICE)
                for name, array in under("weights", arrays).items()
            }
            if weights.keys() != twin.layers.state_dict().keys():
                raise ValueError("they are not the architecture's")
            twin.layers.load_state_dict(weights, assign=True)
            twin.probabilities(np.zeros((1, SIZE**2), np.float32))  # a trial run
        except Exception as error:  # each architecture fails in its own way
            raise ValueError(f"a network's arrays are not sound: {error}") from None
        return twin
