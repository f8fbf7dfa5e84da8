"""What to do about a verdict: what to record, and whom to recruit."""

import bisect
import datetime
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from mastotherm.core.errors import name_some
from mastotherm.core.exams import SICK
from mastotherm.evaluation.audit.covariates import together
from mastotherm.evaluation.audit.verdict import FEWEST_MATCHED, USEFUL, Audit
from mastotherm.evaluation.breakdown import SMALLEST_SUBGROUP
from mastotherm.evaluation.describing import BACKGROUND, EXACT, OF_IMAGING, PROTOCOL
from mastotherm.io.cohort.covariates import DATE, Value
from mastotherm.statistics.intervals import Estimate
from mastotherm.statistics.matching import Pairs, Verdict
from mastotherm.statistics.variables import Variable

_SIZES = (10, 15, 20, 25, 30, 40, 50, 60, 80, 100, 120, 150, 200, 250, 300, 400, 500, 700, 1000)
_RANGE = (10, 90)  # the percentiles of the sick between which recruits should lie
#: An interval of this many times the distance between two verdicts decides three times in four,
#: even if the truth lies half-way between them.
_WIDTH = 1.15
_CONFIRMED = 0.2  # the width of an interval that confirms a result
_PLANNED_ON = 2000  # patients at most; a sample of a larger cohort plans as well
_RESTATES = 0.99  # an AUC that hardly anything but the diagnosis itself has


@dataclass(frozen=True, kw_only=True)
class Recruitment:
    """About how many more patients would let the audit decide."""

    healthy: int
    sick: int
    #: By covariate, what they should be like: the ends of a range, or the categories.
    like: Mapping[str, Sequence[str]]


@dataclass(frozen=True)
class Advice:
    """What to do next."""

    text: str
    recruit: Recruitment | None


def advise(audit: Audit, *, reused: float) -> Advice:
    """Say what to add to the table, and whom to recruit."""
    steps, recruit = list(_records(audit)), None
    check = audit.decisive
    # Cross-validated scores without any signal can also lie a little below chance.
    if audit.headline.high < (1 - USEFUL if reused else 0.5):
        steps.append(
            "The scores run the wrong way round. Check that 1 means sick, and that the "
            "probability is that of being sick."
        )
    elif check and check.matched and check.matched.verdict is not Verdict.SURVIVES:
        area = check.matched.auc
        if area and area.high < USEFUL:
            steps.append("More patients would not help this method. Try another one.")
        else:
            recruit = _recruitment(audit, reused)
            steps.append(_invitation(audit, recruit))
    elif audit.headline.low <= 0.5:
        steps.append("The score is not shown to beat chance. " + _more(audit.headline))
    elif not audit.undated:
        area = check.matched.auc if check and check.matched else None
        steps.append("Confirm the result in another clinic. " + _more(area or audit.headline))
    return Advice(" ".join(steps), recruit)


def _records(audit: Audit) -> Iterator[str]:
    """The steps that need no new patient."""
    if audit.undated:
        yield "Add each patient's exam date to the table, in a column named date, as 2020-12-31."
    if audit.protocols:
        yield "Use one protocol only: give --protocol, or --where for a table of scores."
    for check in (c for c in audit.findings if c.name in audit.confounders):
        if check.name not in (DATE, DATE + EXACT, BACKGROUND, *OF_IMAGING):
            if check.auc.value >= _RESTATES:
                yield f"If {check.name} only restates the diagnosis, name it with --ignore."
            elif check.known < len(audit.labels) / 2:
                yield f"Record {check.name} for everyone, or name it with --ignore."


def _more(area: Estimate) -> str:
    """How many patients would give this AUC to within 0.1."""

    def suffices(size: int) -> bool:
        planned = Pairs.within(np.repeat([0, 1], size)).interval(area.value)
        return planned.high - planned.low <= _CONFIRMED

    size = _SIZES[bisect.bisect(_SIZES, False, key=suffices)]
    return (
        f"About {size} healthy and {size} sick new patients of similar ages, examined in the "
        f"same weeks and in the same way, give the AUC to within {_CONFIRMED / 2:g}."
    )


def _recruitment(audit: Audit, reused: float) -> Recruitment:
    """Add imagined patients who are like the sick, until every matched interval is narrow.

    The sick are the harder to find, so they are asked for only if the cohort has too few.
    """
    names = [*audit.confounders, *audit.suspects]
    sample = np.random.default_rng(0).permutation(len(audit.labels))[:_PLANNED_ON]
    variables, labels = (
        [audit.variables[n].take(sample.tolist()) for n in names],
        audit.labels[sample],
    )
    known = np.all([each.known for each in variables], axis=0)
    at_hand = int(np.sum(known & (labels == SICK)) * np.ptp(_RANGE) / 100)

    def more_sick(size: int) -> int:
        return 5 * max(0, round((size - at_hand) / 5))

    def suffices(size: int) -> bool:
        rng, new = np.random.default_rng(size), np.repeat([0, 1], [size, more_sick(size)])
        own = [
            Variable([*v.values, *_recruits(_of_sick(v, labels), len(new), rng)]) for v in variables
        ]
        grown = np.r_[labels, new]
        # If the score lives on the confounders, the recruits pull its headline towards chance.
        gap = (audit.headline.value - 0.5) * np.mean(np.bincount(labels) / np.bincount(grown))
        gap *= audit.verdict is not Verdict.EXPLAINED  # what is left to find is far smaller
        for variable in filter(None, [*own, together(dict(zip(names, own, strict=True)), grown)]):
            if min((pairs := Pairs.on(variable, grown)).patients) < FEWEST_MATCHED:
                return False
            planned = pairs.interval(0.5, reused=reused)
            if planned.high - planned.low > _WIDTH * max(gap, USEFUL - 0.5):
                return False
        return True

    size = _SIZES[bisect.bisect(_SIZES, False, hi=len(_SIZES) - 1, key=suffices)]
    like = {name: _span(audit.variables[name], audit.labels) for name in names}
    like |= {DATE + EXACT: []} if DATE + EXACT in like else {}  # a day may identify a patient
    return Recruitment(healthy=size, sick=more_sick(size), like=like)


def _of_sick(variable: Variable, labels: NDArray[np.int_]) -> Variable:
    """Its known values among the sick, or else among all."""
    sick = variable.known & (labels == SICK)
    return variable.take(np.flatnonzero(sick if sick.any() else variable.known).tolist())


def _recruits(like: Variable, number: int, rng: Generator) -> Sequence[Value | None]:
    if like.numbers is None:
        return like.take(rng.integers(len(like.values), size=number).tolist()).values
    is_graded = len(set(like.values)) <= len(like.values) / 3  # as sites that have numbers
    percents = rng.uniform(*_RANGE, number)
    drawn = np.percentile(like.numbers, percents, method="nearest" if is_graded else "linear")
    return [datetime.date.fromordinal(round(v)) if like.is_date else v for v in drawn.tolist()]


def _span(variable: Variable, labels: NDArray[np.int_]) -> list[str]:
    """Of categories, those that lack healthy women. No rare one shows, for it may be a name."""
    sick = _of_sick(variable, labels)
    if sick.numbers is not None:
        return sick.percentiles(*_RANGE)
    patients, share = Counter(variable.values), len(sick.values) / variable.known.sum()
    lacking = (v for v, n in Counter(sick.values).most_common() if n >= share * patients[v])
    return [str(value) for value in lacking if patients[value] >= SMALLEST_SUBGROUP]


def _invitation(audit: Audit, recruit: Recruitment) -> str:
    unseen = {BACKGROUND, *OF_IMAGING} - {"camera", PROTOCOL}

    def trait(name: str, span: Sequence[str]) -> str:
        if audit.variables[name].numbers is not None:
            return f"{name} {' to '.join(dict.fromkeys(span))}"
        if name == DATE + EXACT:
            return "examined on the same days as sick women"
        name = name.removesuffix(EXACT)
        return f"{name} {name_some(span, most=3)}" if span else f"the same {name}"

    traits = [trait(name, span) for name, span in recruit.like.items() if name not in unseen]
    traits += ["the same room, camera and settings"] * bool(unseen & recruit.like.keys())
    who = f"{recruit.healthy:,} healthy" + f" and {recruit.sick:,} sick" * bool(recruit.sick)
    aim = "look for a smaller, real signal" if audit.verdict is Verdict.EXPLAINED else "decide"
    afresh = (
        f" If that period is closed, examine about {recruit.healthy:,} of each class in the "
        "same weeks."
    )
    return (
        f"To {aim}, recruit about {who} women who are like the present sick ones: "
        f"{'; '.join(traits)}.{afresh * (DATE in recruit.like)}"
    )
