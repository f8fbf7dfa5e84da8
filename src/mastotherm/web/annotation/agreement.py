"""How closely the people who mark a study agree."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean

from mastotherm.study.store.journal import History

IMPORTED = "imported circles"


@dataclass(frozen=True, kw_only=True)
class Agreement:
    raters: tuple[str, str]
    #: How many breasts both have a circle for.
    breasts: int
    dice: float


def agreement(histories: Iterable[History]) -> list[Agreement]:
    """For each pair of raters, the mean Dice between their own latest circles."""
    overlaps = defaultdict(list)
    for history in histories:
        raters = {region.rater for region in history.regions}
        drawn = {rater or IMPORTED: history.of(rater).circles() for rater in raters}
        for one, other in combinations(sorted(drawn), 2):
            for side in drawn[one].keys() & drawn[other].keys():
                overlaps[one, other].append(drawn[one][side].dice(drawn[other][side]))
    return [
        Agreement(raters=pair, breasts=len(dice), dice=fmean(dice))
        for pair, dice in sorted(overlaps.items())
    ]
