"""What the patient report shows of one visit's score."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import islice

from mastotherm.features.catalogue import family_and_filter
from mastotherm.models.prediction import ScoredExam
from mastotherm.report.glossary import describe_family, describe_feature
from mastotherm.report.pictures import Picture

_MAX_DRIVERS = 5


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
    #: By the position of the image in her visit.
    pictures: Mapping[int, Picture]

    @property
    def votes(self) -> list[Vote]:
        if not (score := self.scored.score):
            return []
        voters = ((n, m) for n, m in enumerate(self.scored.measurements) if not m.refusal)
        return [
            Vote(each.image.name, own, int(own > score.threshold), self.pictures.get(n))
            for (n, each), own in zip(voters, score.frames, strict=True)
        ]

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
