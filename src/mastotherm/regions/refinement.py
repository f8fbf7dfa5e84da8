"""Fitting a study's locator so that its circles do not show who was annotated.

A cascade almost repeats the circles that it was fitted on, so those would keep the drawer's style,
and who was drawn can follow the diagnosis. Each annotated patient is therefore located by a copy
fitted on other patients only. That also shows how far to trust the cascade over the networks.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Self

from mastotherm.core.detection import Detection
from mastotherm.core.fingerprints import code_key
from mastotherm.core.parallel import track
from mastotherm.core.types import Circle, Doubles, View
from mastotherm.io.archive import nested, pack, under, unpack
from mastotherm.regions.cascade import Thumbnail, descend, fit_cascade
from mastotherm.regions.detector import shipped
from mastotherm.regions.locator import Locator, blend

FOLDS = 5
_SHARES = (0.0, 0.25, 0.5, 0.75, 1.0)


@dataclass(frozen=True)
class Example:
    """One drawn circle."""

    patient: str
    view: View
    thumbnail: Thumbnail
    detection: Detection
    circle: Circle


@dataclass(frozen=True, eq=False)
class StudyLocator:
    """A locator fitted on a whole study, and copies that each leave out one fold of patients."""

    whole: Locator
    copies: Sequence[Locator]
    copy_of: Mapping[str, int]
    #: Mean agreement with the drawn circles of held-out patients, by view group.
    dice: Mapping[str, float]

    def for_patient(self, patient: str) -> Locator:
        """Return the locator that was not fitted on this patient's circles."""
        return self.copies[self.copy_of[patient]] if patient in self.copy_of else self.whole

    @classmethod
    def fit(cls, examples: Sequence[Example], *, foreign: bool = False) -> Self:
        """Fit on drawn circles. If ``foreign``, the networks failed here and get no share."""
        # Otherwise, a picture that they reject is an outlier, and no good example.
        examples = [each for each in examples if foreign or each.detection.torso]
        patients = sorted({example.patient for example in examples})
        copy_of = {patient: number % FOLDS for number, patient in enumerate(patients)}
        # The last one is for the whole study, and leaves out no one.
        cascades: list[dict[str, Doubles]] = [{} for _ in range(FOLDS + 1)]
        shares, dice = {}, {}
        groups = sorted({str(each.view.group) for each in examples})
        for group in track(groups, "Fitting the locator"):
            own = [each for each in examples if each.view.group == group]
            folds = [copy_of[each.patient] for each in own]
            fitted = []
            if len(set(folds)) >= (2 if foreign else FOLDS):
                for left_out in range(FOLDS + 1):
                    others = [each for each in own if copy_of[each.patient] != left_out]
                    fitted.append(fit_cascade([(each.thumbnail, each.circle) for each in others]))
            held_out = [fitted[fold] for fold in folds if fitted]
            share, dice[group] = _best_share(own, held_out, foreign)
            if share:
                shares[group] = share
                for of_fold, cascade in zip(cascades, fitted, strict=True):
                    of_fold[group] = cascade
        *copies, whole = (Locator(each, shares, foreign) for each in cascades)
        return cls(whole, copies, copy_of, dice)

    def to_bytes(self) -> bytes:
        """Return it as an archive, without the networks."""
        locators = enumerate([self.whole, *self.copies])
        arrays = nested({str(n): each.arrays(with_networks=False) for n, each in locators})
        return pack({"copy_of": self.copy_of, "dice": self.dice, "code": _made_by()}, arrays)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self | None:
        """Rebuild it from the archive of `to_bytes`."""
        facts, arrays = unpack(data)
        if facts.get("code") != _made_by():  # it must be fitted again
            return None
        whole, *copies = (Locator.from_arrays(under(str(n), arrays)) for n in range(FOLDS + 1))
        return cls(whole, copies, facts["copy_of"], facts["dice"])


def _best_share(
    examples: Sequence[Example], held_out: Sequence[Doubles], foreign: bool
) -> tuple[float, float]:
    """Return the cascade's share that agrees best with the drawn circles, and that agreement."""
    detected = [each.detection.circles(each.view)[each.thumbnail.side] for each in examples]
    found = [descend(c, each.thumbnail) for c, each in zip(held_out, examples, strict=False)]
    trials = list(zip(detected, found or detected, examples, strict=True))
    agreement = {
        share: fmean(blend(a, b, share).dice(each.circle) for a, b, each in trials)
        for share in _SHARES
    }
    best = 1.0 if foreign and held_out else max(agreement, key=lambda share: agreement[share])
    return best, agreement[best]


def _made_by() -> str:
    return code_key("regions") + shipped().key
