"""Features from the last layer of a pretrained network."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mastotherm.core.types import Floats
from mastotherm.features.base import FeatureSet
from mastotherm.features.deep.networks import check_network, shades
from mastotherm.features.deep.pixels import squares
from mastotherm.regions.patches import Patches
lazy from mastotherm.features.deep.backbone import DEVICE, SIZE, Backbone, load_backbone


@dataclass(frozen=True, kw_only=True)
class EmbeddingFeatures(FeatureSet):
    """The last layer of a network that has learnt from photographs, averaged over each patch."""

    name = "embeddings"
    #: A Hugging Face name or a folder.
    network: str = "facebook/dinov2-small"

    def __post_init__(self) -> None:
        check_network(self.network)

    @property
    def key(self) -> str:
        return self._backbone.digest

    def breast_names(self, *, paired: bool) -> list[str]:
        return [f"embedding_{number:03}" for number in range(self._backbone.width)]

    def extract(self, patches: Patches) -> Floats:
        return self.extract_batch([patches])[0]

    def extract_batch(self, batch: Sequence[Patches]) -> list[Floats]:
        if not batch:
            return []
        pictures = np.concatenate([shades(squares(patches, SIZE)) for patches in batch])
        ends = np.cumsum([len(patches) for patches in batch])
        return [rows.ravel() for rows in np.split(self._backbone.embed(pictures), ends[:-1])]

    @property
    def needs_one_process(self) -> bool:
        return DEVICE != "cpu"

    @property
    def _backbone(self) -> Backbone:
        return load_backbone(self.network)
