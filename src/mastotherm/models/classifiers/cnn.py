"""A pretrained convolutional network, fine-tuned on the breasts' pixels."""

from dataclasses import dataclass
from typing import ClassVar

from mastotherm.core.types import Doubles, Floats
from mastotherm.features.deep.networks import check_network
from mastotherm.io.archive import Arrays
from mastotherm.models.classifiers.base import Classifier, Examples
lazy from mastotherm.features.deep.backbone import load_backbone
lazy from mastotherm.models.deep.tuning import fine_tune
lazy from mastotherm.models.deep.twin import Twin


@dataclass(frozen=True, kw_only=True)
class Cnn(Classifier):
    """It is its own draft, because fewer epochs would score on a narrower scale."""

    name: ClassVar[str] = "cnn"
    description: ClassVar[str] = (
        "a pretrained convolutional network ({network}) shared by both breasts, "
        "its last stage fine-tuned for {epochs} epochs"
    )
    takes_pixels: ClassVar[bool] = True

    #: A Hugging Face name or a folder.
    network: str = "microsoft/resnet-18"
    #: An epoch draws about one image of each patient.
    epochs: int = 6

    def __post_init__(self) -> None:
        if not isinstance(self.epochs, int) or self.epochs < 1:
            raise ValueError(f"epochs must be a whole number from 1, not {self.epochs!r}.")
        check_network(self.network)

    @property
    def key(self) -> str:
        return load_backbone(self.network).digest

    def fit(self, examples: Examples, *, seed: int) -> Arrays:
        return fine_tune(self.network, examples, epochs=self.epochs, seed=seed).arrays()

    def probabilities(self, learnt: Arrays, features: Floats) -> Doubles:
        return Twin.from_arrays(learnt).probabilities(features)
