"""A trained model: one file of plain arrays and JSON, never a pickle."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from mastotherm import files
from mastotherm.archive import UNSOUND, Arrays, fingerprint, nested, pack, under, unpack
from mastotherm.errors import MastothermError, StorageError, concerning
from mastotherm.features.catalogue import SETS
from mastotherm.methods import Method, classifiers
from mastotherm.methods.patients import is_paired
from mastotherm.regions.locator import Locator
from mastotherm.scoring.familiarity import Familiarity
from mastotherm.scoring.memory import Memory
from mastotherm.scoring.validation import check_validation

FORMAT = "mastotherm model"
FORMAT_VERSION = 1

_UPGRADE = "Upgrade to use it."
_LARGEST = 1e30  # beyond it, sums of products overflow


@dataclass(frozen=True, kw_only=True, eq=False)
class Model:
    """All that scoring needs."""

    method: Method
    locator: Locator
    familiarity: Familiarity
    memory: Memory
    #: The method's cross-validation on the training patients, as in ``metrics.json``.
    validation: Mapping[str, Any]

    @property
    def synthetic(self) -> bool:
        return bool(self.validation["synthetic"])

    def save(self, path: files.PathLike) -> None:
        facts = {
            "format": FORMAT,
            "format_version": FORMAT_VERSION,
            "settings": self.method.settings,
            "features": self.method.feature_set.key,
            "validation": self.validation,
        }
        arrays = nested(
            {
                "method": self.method.arrays(),
                "locator": self.locator.arrays(with_networks=True),
                "familiar": self.familiarity.bounds,
                "memory": vars(self.memory),
            }
        )
        check_replaceable(Path(path))
        files.write(Path(path), pack({**facts, "checksum": checksum(facts, arrays)}, arrays))

    @classmethod
    def load(cls, path: files.PathLike) -> Self:
        with concerning(path):
            try:
                with np.errstate(all="raise", under="ignore"):
                    return cls._restore(*unpack(Path(path)))
            except UNSOUND as error:
                raise StorageError(
                    f"it is not a mastotherm model, or it is damaged ({str(error)[:200]}).\n"
                    "Make one with `mastotherm train`."
                ) from None

    @classmethod
    def _restore(cls, facts: Mapping[str, Any], arrays: Arrays) -> Self:
        _check_kind(facts)
        if facts["checksum"] != checksum(facts, arrays):
            raise ValueError("it is not as it was saved")
        # Anyone can make a checksum fit, so nothing below may rely on it.
        if not all((abs(array.astype(float)) < _LARGEST).all() for array in arrays.values()):
            raise ValueError("some of its numbers are out of range")
        check_validation(facts["validation"])
        method = Method.restore(facts["settings"], under("method", arrays))
        if facts["features"] != method.feature_set.key:
            raise StorageError(
                f"it was trained on the features {facts['features']}, and here they would be "
                f"{method.feature_set.key}.\nUse the version, and any network, that trained it."
            )
        familiarity = Familiarity(under("familiar", arrays))
        _check_groups(method, familiarity)
        return cls(
            method=method,
            locator=Locator.from_arrays(under("locator", arrays)),
            familiarity=familiarity,
            memory=Memory(**under("memory", arrays)),
            validation=facts["validation"],
        )


def as_model(model: Model | files.PathLike) -> Model:
    return model if isinstance(model, Model) else Model.load(model)


def checksum(facts: Mapping[str, Any], arrays: Arrays) -> str:
    """Of all but itself."""
    text = json.dumps({name: facts[name] for name in facts if name != "checksum"})
    return fingerprint(text, *(p for n in sorted(arrays) for p in (n, arrays[n].dtype, arrays[n])))


def _check_kind(facts: Mapping[str, Any]) -> None:
    if facts["format"] != FORMAT:
        raise ValueError(f"its format is {facts['format']!r}")
    if facts["format_version"] > FORMAT_VERSION:
        raise StorageError(f"a newer mastotherm made this model. {_UPGRADE}")
    settings = facts["settings"]
    for kind, parts, known in (
        ("classifier", [settings["classifier"]], classifiers.NAMES),
        ("feature set", settings["features"], SETS),
    ):
        for name in (part["name"] for part in parts if part["name"] not in known):
            raise StorageError(f"its {kind}, {name!r}, is not in this mastotherm. {_UPGRADE}")


def _check_groups(method: Method, familiarity: Familiarity) -> None:
    names = method.feature_set.breast_names
    shapes = {group: (2, len(names(paired=is_paired(group)))) for group in method.learnt}
    if not shapes or shapes != {group: own.shape for group, own in familiarity.bounds.items()}:
        raise ValueError("its parts do not cover the same views and features")


def check_replaceable(path: Path) -> None:
    """Only an earlier model is overwritten."""
    if path.exists():
        try:
            Model.load(path)
        except MastothermError:
            raise files.kept(path) from None
