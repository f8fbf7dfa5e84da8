"""What a patient's page shows: her visits' temperatures and pictures, on one colour scale."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import chain

from mastotherm.core.errors import ReadError
from mastotherm.core.exams import Exam
from mastotherm.core.fingerprints import fingerprint
from mastotherm.core.parallel import map_in_parallel
from mastotherm.core.text import fold
from mastotherm.core.types import Unit
from mastotherm.io.cohort.words import FIRST_VISIT
from mastotherm.pipeline.measuring import Measured, Measurement
from mastotherm.pipeline.scanning import read_image
from mastotherm.report.pictures import THUMBNAIL, Picture, RateMap, Scale
from mastotherm.thermometry.reference import Reference
from mastotherm.thermometry.rewarming import Rewarmed
from mastotherm.thermometry.table import MeasuredVisit
from mastotherm.thermometry.visits import Temperatures, frontal_frames, temperatures_of

_MOST_THUMBNAILS = 40  # of one visit


@dataclass(frozen=True, kw_only=True, eq=False)
class Drawn:
    """What was measured and drawn from the pixels of one visit."""

    temperatures: Temperatures
    #: The breasts, large.
    main: Picture | None = None
    rewarmed: Rewarmed | None = None
    rates: RateMap | None = None
    #: By the position of the image in her visit.
    thumbnails: Mapping[int, Picture]


#: A patient's visits, the earliest first.
Chart = Sequence[tuple[MeasuredVisit, Drawn]]


def charts(
    measured: Measured,
    reference: Reference,
    *,
    pictures: bool,
    jobs: int | None,
    quiet: bool = False,
) -> Iterator[Chart]:
    """Yield one patient at a time, so that the pictures of many need not fit in memory."""
    patients: dict[str, list[Exam]] = defaultdict(list)
    for exam in measured:
        patients[exam.patient].append(exam)
    tasks = [
        [[replace(m, features=None, augmented=()) for m in measured[exam]] for exam in own]
        for own in patients.values()
    ]
    work, description = partial(_draw, pictures), "" if quiet else "Measuring temperatures"
    results = map_in_parallel(work, tasks, jobs=jobs, description=description)
    for exams, drawn in zip(patients.values(), results, strict=True):
        chart, previous, last = [], None, exams[0]
        for exam, own in zip(exams, drawn, strict=True):
            found = own.temperatures
            visit = MeasuredVisit(
                exam=exam,
                measurements=measured[exam],
                temperatures=found,
                reference=reference,
                previous=previous if _follows(exam, last) else None,
                rewarmed=own.rewarmed,
            )
            chart.append((visit, own))
            if found.differences and found.unit is Unit.CELSIUS:
                previous, last = found, exam
        yield chart


def _follows(exam: Exam, earlier: Exam) -> bool:
    """Whether the order of two visits is known: by dates, by numbers, or from a baseline."""
    names = {re.sub(r"\d+", "", each.visit) for each in (exam, earlier)}
    return bool((exam.date and earlier.date) or len(names) == 1 or FIRST_VISIT.match(earlier.visit))


def page_name(patient: str) -> str:
    """Return the path of a patient's page. No ID can lead it elsewhere, or on to another's."""
    readable = "-".join(re.findall("[a-z0-9]+", fold(patient)))[:40]
    return f"patients/{readable}-{fingerprint(patient)[:8]}.html".replace("/-", "/")


def _draw(pictures: bool, visits: Sequence[Sequence[Measurement]]) -> list[Drawn]:
    """All that needs a patient's pixels. Each file is read once."""
    drawn, mains = [], {}
    for number, own in enumerate(visits):
        read = lru_cache(_MOST_THUMBNAILS)(read_image)
        temperatures, thumbnails = temperatures_of(own, read), {}
        if pictures:
            readable = [n for n, each in enumerate(own) if each.image.scan.digest]
            sound = (each for each in own if each.is_sound and each.circles)
            with suppress(ReadError):  # the files have moved away
                if main := next(chain(frontal_frames(own), sound), None):
                    mains[number] = main, read(main.image)
                for n in readable[:: 1 + len(readable) // (_MOST_THUMBNAILS + 1)]:
                    if len(own) > 1 or own[n].refusal:
                        thumbnails[n] = Picture.draw(own[n], read(own[n].image), width=THUMBNAIL)
        found = Drawn(temperatures=temperatures, thumbnails=thumbnails)
        if isinstance(rewarmed := Rewarmed.of(own), str):
            found = replace(found, temperatures=replace(temperatures, reason=rewarmed))
        elif rewarmed:
            rates = RateMap.of(rewarmed.maps) if pictures else None
            found = replace(found, rewarmed=rewarmed.without_maps(), rates=rates)
        drawn.append(found)
    # Grey levels mean something else in each picture, so only temperatures share a scale.
    in_degrees = [(t, m.circles) for m, t in mains.values() if t.unit is Unit.CELSIUS]
    for number, (main, thermogram) in mains.items():
        sharing = in_degrees if thermogram.unit is Unit.CELSIUS else [(thermogram, main.circles)]
        picture = Picture.of_breasts(main, thermogram, Scale.of_breasts(sharing))
        drawn[number] = replace(drawn[number], main=picture)
    return drawn
