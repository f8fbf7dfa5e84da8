"""What the patient report shows of one visit."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

from mastotherm.features.catalogue import family_and_filter
from mastotherm.report.glossary import describe_family, describe_feature
from mastotherm.report.pictures import Picture
from mastotherm.scoring.prediction import Prediction, ScoredVisit

_MOST_DRIVERS = 5
_ALWAYS_SHOWN = 20  # visits


@dataclass(frozen=True)
class Vote:
    """One scored image."""

    image: str
    probability: float
    decision: int
    picture: Picture | None


@dataclass(frozen=True)
class Sheet:
    scored: ScoredVisit
    #: By the image's name.
    pictures: Mapping[str, Picture]

    @property
    def votes(self) -> list[Vote]:
        if not (score := self.scored.score):
            return []
        return [
            Vote(frame.image, own, int(own > score.threshold), self.pictures.get(frame.image))
            for frame, own in zip(self.scored.visit.patient.frames, score.frames, strict=True)
        ]

    @property
    def main(self) -> Vote | None:
        """The image to show large: the one with a difference map, or else the first."""
        pictured = [vote for vote in self.votes if vote.picture]
        mapped = (vote for vote in pictured if vote.picture and vote.picture.difference)
        return next(mapped, pictured[0] if pictured else None)

    @property
    def families(self) -> list[tuple[str, float]]:
        """Each one's push on the score, the strongest first and the weak ones together."""
        pushes: dict[str, float] = defaultdict(float)
        for name, push in self.scored.drivers.items():
            pushes[describe_family(family_and_filter(name)[0])] += push
        ranked = sorted(pushes.items(), key=lambda each: -abs(each[1]))
        if len(ranked) <= _MOST_DRIVERS:
            return ranked
        strong, weak = ranked[: _MOST_DRIVERS - 1], ranked[_MOST_DRIVERS - 1 :]
        return [*strong, (f"{len(weak)} other kinds together", sum(push for _, push in weak))]

    @property
    def features(self) -> list[tuple[str, float]]:
        strongest = islice(self.scored.drivers.items(), _MOST_DRIVERS)
        return [(describe_feature(name), push) for name, push in strongest]


def sheets(prediction: Prediction, pictures: Sequence[Picture]) -> Iterator[Sheet | None]:
    """For each visit. Beyond the first few, only those with a picture have one."""
    by_visit: dict[tuple[str, str], dict[str, Picture]] = defaultdict(dict)
    for picture in pictures:
        by_visit[picture.patient, picture.visit][picture.image] = picture
    for number, each in enumerate(prediction.visits):
        own = by_visit[each.visit.patient.id, each.visit.name]
        yield Sheet(each, own) if own or number < _ALWAYS_SHOWN else None
