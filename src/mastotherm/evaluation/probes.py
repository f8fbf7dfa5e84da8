"""What a model responds to: held-out patients are scored again, with a lesion or another camera."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from statistics import fmean
from typing import Any, cast

import msgspec
import numpy as np

from mastotherm.core.cache import Cache
from mastotherm.core.errors import ReadError
from mastotherm.core.exams import HEALTHY, SICK, Exam
from mastotherm.core.fingerprints import code_key, fingerprint, is_cacheable
from mastotherm.core.parallel import map_in_parallel
from mastotherm.core.types import DRAWN, Side
from mastotherm.evaluation.dataset import Dataset
from mastotherm.features.base import FeatureSet
from mastotherm.models.model import Model
from mastotherm.models.patients import Frame, Patient, Probed, Score, patient_of
from mastotherm.models.responses import Probe, Probes
from mastotherm.pipeline.changes import CAMERA_CHANGES, LESION, LESION_PEAK, MOVING, plant_lesion
from mastotherm.pipeline.measuring import Measurement, measure
from mastotherm.pipeline.scanning import in_memory, read_image
from mastotherm.quality.policy import check_exams
from mastotherm.regions.locator import Locator

UNCHANGED = "unchanged"
#: How many patients get each camera change: one for so many images, within these bounds.
_IMAGES_A_PATIENT, _FEWEST, _MOST = 200, 12, 60
_MIN_RAISED, _MIN_RISE = 0.6, 0.03  # for a lesion to count as noticed
_MAX_FLIPPED, _MAX_MOVE = 0.2, 0.1  # for a camera change to count as ignored


#: For each probed patient: her score under each change, and the side of her lesion.
Responses = Iterable[tuple[Mapping[str, Score | None], Side]]


def with_probes(
    dataset: Dataset,
    locator_of: Callable[[str], Locator],
    feature_set: FeatureSet,
    cache: Cache,
    jobs: int | None,
) -> Dataset:
    """Add some patients' changed images, which go through the same checks and measuring."""
    cache = cache if all(map(is_cacheable, feature_set.parts)) else {}
    parts = [(repr(part), part.key) for part in feature_set.parts]
    tasks, keys = {}, {}
    for patient, changes in _sample(dataset.cohort.voters):
        frame = max(patient.frames, key=lambda frame: len(frame.sides))
        each, locator = dataset.sources[frame][1], locator_of(patient.id)
        inputs = each.image.scan.digest, each.image.view, each.regions, locator.key, changes
        keys[patient.id] = key = fingerprint(code_key("evaluation"), parts, *inputs)
        if not cache.get(key):
            tasks[key] = each, locator, changes
    work = partial(_measure_changes, feature_set)
    results = map_in_parallel(work, list(tasks.values()), jobs=jobs, description="Probing")
    for key, result in zip(tasks, results, strict=True):
        cache.update({key: result} if result else {})
    probed = {name: _decoded(found) for name, key in keys.items() if (found := cache.get(key))}
    return replace(dataset, cohort=replace(dataset.cohort, probed=probed))


def _sample(patients: Sequence[Patient]) -> Iterator[tuple[Patient, list[str]]]:
    """As many sick as healthy patients get the camera changes. More healthy ones get a lesion."""
    images = sum(len(patient.frames) for patient in patients)
    size = min(max(images // _IMAGES_A_PATIENT, _FEWEST), _MOST)
    # By their own IDs, so that the sample stays when others come or go.
    shuffled = sorted(patients, key=lambda patient: fingerprint(patient.id))
    for label, most in ((HEALTHY, 2 * size), (SICK, size // 2)):
        for number, patient in enumerate([p for p in shuffled if p.label == label][:most]):
            yield (
                patient,
                [*[LESION] * (label == HEALTHY), *(CAMERA_CHANGES if number < size // 2 else ())],
            )


def _measure_changes(
    feature_set: FeatureSet, task: tuple[Measurement, Locator, list[str]]
) -> bytes:
    each, locator, changes = task
    try:
        thermogram = read_image(each.image)
    except ReadError:  # the file has moved away
        return b""
    rng = np.random.default_rng(int(each.image.scan.digest, 16))
    side = list(each.circles)[rng.integers(len(each.circles))]
    drawn = {s: circle for s, circle in each.circles.items() if each.regions[s].source == DRAWN}
    exams = []
    for name in changes:
        changed, circles = (
            (plant_lesion(thermogram, each.circles[side], rng), drawn)
            if name == LESION
            else CAMERA_CHANGES[name][1]((thermogram, drawn), rng)
        )
        image = in_memory(each.image, changed, circles, moved=name in MOVING)
        exams.append(Exam(patient=name, images=[image]))
    checked = check_exams(exams, poses=not locator.foreign)
    measured = measure(checked, lambda _: locator, feature_set, cache={}, jobs=1, quiet=True)
    everything = {Exam(patient=UNCHANGED, images=[]): [replace(each, augmented=())], **measured}
    frames = {e.patient: next(iter(patient_of(e, m).frames), None) for e, m in everything.items()}
    return msgspec.msgpack.encode((frames, side), enc_hook=np.ndarray.tobytes)


def _decoded(data: bytes | str) -> Probed:
    frames, side = msgspec.msgpack.decode(cast(bytes, data))
    for name, own in frames.items():
        if own:
            own |= {
                "features": np.frombuffer(own["features"], np.float32),
                "sides": list(map(Side, own["sides"])),
            }
            frames[name] = Frame(**own)
    return Probed(frames, Side(side))


def score_probes(model: Model, probed: Probed) -> dict[str, Score | None]:
    """Score each changed image on its own. Even one that the model would decline is scored."""
    alone = {
        name: Patient(id=name, frames=[frame]) for name, frame in probed.frames.items() if frame
    }
    scores = dict(zip(alone, model.method.score(list(alone.values())), strict=True))
    return {name: scores.get(name) for name in probed.frames}


def summarise(responses: Responses) -> Probes | None:
    """Count how the scores moved under each change. Without any response, return None."""
    pairs, sides = defaultdict(list), []
    for scores, side in responses:
        for name in scores.keys() - {UNCHANGED}:
            pairs[name].append((scores[UNCHANGED], scores[name]))
        if (planted := scores.get(LESION)) and planted.side:
            sides.append(planted.side is side)
    names = {LESION: f"a planted lesion of {LESION_PEAK:g} °C"}
    names |= {name: words for name, (words, _) in CAMERA_CHANGES.items()}
    changes = [_probe(name, words, pairs[name]) for name, words in names.items() if pairs[name]]
    return Probes(changes=changes, lesion_side=fmean(sides) if sides else None) if changes else None


def _probe(name: str, words: str, pairs: Sequence[tuple[Any, Score | None]]) -> Probe:
    scored = [(before, after) for before, after in pairs if after]
    moves = np.array([after.probability - before.probability for before, after in scored] or [0])
    raised, flipped = int((moves > 1e-9).sum()), sum(a.decision != b.decision for b, a in scored)
    if name == LESION:
        passed = raised >= _MIN_RAISED * len(pairs) and moves.mean() >= _MIN_RISE
    else:
        passed = flipped <= _MAX_FLIPPED * len(pairs) and abs(moves).mean() <= _MAX_MOVE
    return Probe(
        name=name,
        description=words,
        patients=len(pairs),
        refused=len(pairs) - len(scored),
        raised=raised,
        flipped=flipped,
        mean_change=float(moves.mean()),
        mean_size=float(abs(moves).mean()),
        passed=bool(passed),
    )
