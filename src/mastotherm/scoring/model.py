"""A trained model: one file of plain arrays and JSON, never a pickle."""

import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from mastotherm import files
from mastotherm.archive import nested, pack, under, unpack
from mastotherm.errors import MastothermError, StorageError, concerning
from mastotherm.methods import Method
from mastotherm.regions.locator import Locator
from mastotherm.scoring.familiarity import Familiarity
from mastotherm.scoring.memory import Memory

FORMAT = "mastotherm model"
FORMAT_VERSION = 1

_UNSOUND = (
    zipfile.BadZipFile,
    zlib.error,
    AttributeError,
    EOFError,
    LookupError,
    RuntimeError,
    TypeError,
    ValueError,
)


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
        files.write(Path(path), pack(facts, arrays))

    @classmethod
    def load(cls, path: files.PathLike) -> Self:
        with concerning(path):
            try:
                return cls._from_bytes(Path(path).read_bytes())
            except _UNSOUND as error:
                raise StorageError(
                    f"it is not a mastotherm model, or it is damaged ({error}).\n"
                    "Make one with `mastotherm train`."
                ) from None

    @classmethod
    def _from_bytes(cls, data: bytes) -> Self:
        facts, arrays = unpack(data)
        if facts["format"] != FORMAT:
            raise ValueError(f"its format is {facts['format']!r}")
        if facts["format_version"] > FORMAT_VERSION:
            raise StorageError("a newer mastotherm made this model. Upgrade to use it.")
        method = Method.restore(facts["settings"], under("method", arrays))
        if facts["features"] != method.feature_set.key:
            raise StorageError(
                f"it was trained on the features {facts['features']}, and here they would be "
                f"{method.feature_set.key}.\nUse the version, and any network, that trained it."
            )
        return cls(
            method=method,
            locator=Locator.from_arrays(under("locator", arrays)),
            familiarity=Familiarity(under("familiar", arrays)),
            memory=Memory(**under("memory", arrays)),
            validation=facts["validation"],
        )


def check_replaceable(path: Path) -> None:
    """Only an earlier model is overwritten."""
    if path.exists():
        try:
            Model.load(path)
        except MastothermError:
            raise files.kept(path) from None
