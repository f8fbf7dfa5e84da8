"""What the patient report shows of one visit."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice

from mastotherm.core.types import View
from mastotherm.features.catalogue import family_and_filter
from mastotherm.models.prediction import Prediction, ScoredExam
from mastotherm.pipeline.measuring import Measurement
from mastotherm.report.glossary import describe_family, describe_feature
from mastotherm.report.pictures import Picture

_MAX_DRIVERS = 5
_ALWAYS_SHOWN = 20  # visits
_MAX_PICTURES = 120


@dataclass(frozen=True)
class Vote:
    """One scored image."""

    image: str
    probability: float
    decision: int
    picture: Picture | None


@dataclass(frozen=True)
class VisitSummary:
    """A scored exam and its pictures."""

    scored: ScoredExam
    pictures: Mapping[Measurement, Picture]

    @property
    def votes(self) -> list[Vote]:
        if not (score := self.scored.score):
            return []
        voters = (each for each in self.scored.measurements if not each.refusal)
        return [
            Vote(each.image.name, own, int(own > score.threshold), self.pictures.get(each))
            for each, own in zip(voters, score.frames, strict=True)
        ]

    @property
    def main(self) -> Vote | None:
        """The image to show large: the one with a difference map, or else the first."""
        pictured = [vote for vote in self.votes if vote.picture]
        mapped = (vote for vote in pictured if vote.picture and vote.picture.difference)
        return next(mapped, pictured[0] if pictured else None)

    @property
    def families(self) -> list[tuple[str, float]]:
        """Each family's contribution to the score, largest first and the small ones summed."""
        totals: dict[str, float] = defaultdict(float)
        for name, contribution in self.scored.drivers.items():
            totals[describe_family(family_and_filter(name)[0])] += contribution
        ranked = sorted(totals.items(), key=lambda each: -abs(each[1]))
        if len(ranked) <= _MAX_DRIVERS:
            return ranked
        strong, weak = ranked[: _MAX_DRIVERS - 1], ranked[_MAX_DRIVERS - 1 :]
        return [*strong, (f"{len(weak)} other kinds together", sum(total for _, total in weak))]

    @property
    def features(self) -> list[tuple[str, float]]:
        """The features that moved the score most, in plain words, with their contributions."""
        strongest = islice(self.scored.drivers.items(), _MAX_DRIVERS)
        return [(describe_feature(name), contribution) for name, contribution in strongest]


def visit_summaries(prediction: Prediction) -> Iterator[VisitSummary | None]:
    """Yield a summary of each exam. Beyond the first few, an exam without pictures gets None."""
    pictures_left = _MAX_PICTURES
    for number, scored in enumerate(prediction.exams):
        shown = [each for each in scored.measurements if each.image.scan.digest][:pictures_left]
        frontal = (m for m in shown if m.image.view is View.FRONTAL and not m.refusal)
        mapped = next(frontal, None)
        pictures_left -= len(shown)
        loaded = {each: Picture.of(each, with_difference=each is mapped) for each in shown}
        pictures = {each: picture for each, picture in loaded.items() if picture}
        yield VisitSummary(scored, pictures) if pictures or number < _ALWAYS_SHOWN else None
