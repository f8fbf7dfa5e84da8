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
from mastotherm.core.exams import HEALTHY, SICK, Exam, Image
from mastotherm.core.fingerprints import code_key, fingerprint, is_cacheable
from mastotherm.core.options import ImagingProtocol
from mastotherm.core.parallel import map_in_parallel
from mastotherm.core.types import DRAWN, Side, Thermogram
from mastotherm.evaluation.dataset import Dataset
from mastotherm.features.base import FeatureSet
from mastotherm.models.model import Model
from mastotherm.models.patients import SEQUENCE, Frame, Patient, Probed, Score, patient_of
from mastotherm.models.responses import Probe, Probes
from mastotherm.pipeline.changes import (
    CAMERA_CHANGES,
    LESION,
    LESION_PEAK,
    LESIONS,
    MOVING,
    REWARMING,
    Scene,
    lead_of_lesion,
    plant_lesion,
)
from mastotherm.pipeline.measuring import Measurement, measure
from mastotherm.pipeline.scanning import in_memory, read_image
from mastotherm.quality.policy import check_exams
from mastotherm.regions.locator import Locator

UNCHANGED = "unchanged"
#: How many patients get each camera change: one for so many images, within these bounds.
_IMAGES_A_PATIENT, _FEWEST, _MOST = 200, 12, 60
_MIN_RAISED, _MIN_RISE = 0.6, 0.03  # for a lesion to count as noticed
_MOST_FRAMES = 11  # of a sequence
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
        frame = max(patient.frames, key=lambda f: (f.group.endswith(SEQUENCE), len(f.sides)))
        each, locator = dataset.sources[frame][1], locator_of(patient.id)
        series = each.series if each.stands_for_series else None
        changes += [REWARMING] * bool(series and LESION in changes)
        pictures = (
            ([image.scan.digest for image in series.frames], series.seconds) if series else ()
        )
        inputs = (
            each.image.scan.digest,
            each.image.view,
            each.regions,
            locator.key,
            changes,
            *pictures,
        )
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
    series = each.series if each.stands_for_series else None
    if series:  # fewer frames do for a probe, if the unchanged sequence has the same
        timed = list(zip(series.frames, series.seconds, strict=True))
        kept = dict(
            [*timed[:: 1 + len(timed) // _MOST_FRAMES], *(t for t in timed if t[0] is each.image)]
        )
    try:
        originals = {i: read_image(i) for i in (kept if series else [each.image])}
    except ReadError:  # the file has moved away
        return b""
    seed = int(each.image.scan.digest, 16)
    rng = np.random.default_rng(seed)
    side = list(each.circles)[rng.integers(len(each.circles))]
    drawn = {s: circle for s, circle in each.circles.items() if each.regions[s].source == DRAWN}

    def changed(name: str, image: Image) -> Scene:
        if name in LESIONS:  # in each frame at the same place
            peak = LESION_PEAK if name == LESION else lead_of_lesion(kept[image])
            own = np.random.default_rng(seed) if series else rng
            return plant_lesion(originals[image], each.circles[side], own, peak), drawn
        scene = originals[image], drawn
        return scene if name == UNCHANGED else CAMERA_CHANGES[name][1](scene, rng)

    def measured(name: str) -> Frame | None:
        images = [in_memory(each.image, *changed(name, each.image), moved=name in MOVING)]
        if series:
            others = {i: changed(name, i)[0] for i in kept if i is not each.image}
            images = _as_series(images[0], kept[each.image], {kept[i]: others[i] for i in others})
        checked = check_exams([Exam(patient=name, images=images)], poses=not locator.foreign)
        found = measure(checked, lambda _: locator, feature_set, cache={}, jobs=1, quiet=True)
        return _frame_of(*found.values())

    unchanged = measured(UNCHANGED) if series else _frame_of([replace(each, augmented=())])
    frames = {UNCHANGED: unchanged, **{name: measured(name) for name in changes}}
    return msgspec.msgpack.encode((frames, side), enc_hook=np.ndarray.tobytes) if unchanged else b""


def _as_series(reference: Image, at: float, others: Mapping[float, Thermogram]) -> list[Image]:
    """The other frames borrow the reference's scan, as scanning each would cost the most."""

    def frame(seconds: float) -> Image:
        identity = replace(reference.identity, protocol=ImagingProtocol.DYNAMIC, seconds=seconds)
        scan = replace(reference.scan, digest=fingerprint(reference.scan.digest, seconds))
        return replace(reference, identity=identity, scan=scan)

    return [frame(at), *(replace(frame(t), pixels=own, regions={}) for t, own in others.items())]


def _frame_of(measurements: Sequence[Measurement]) -> Frame | None:
    return next(iter(patient_of(Exam(patient="", images=[]), measurements).frames), None)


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
    names |= {REWARMING: "a planted spot that rewarms three times as fast"}
    names |= {name: words for name, (words, _) in CAMERA_CHANGES.items()}
    changes = [_probe(name, words, pairs[name]) for name, words in names.items() if pairs[name]]
    return Probes(changes=changes, lesion_side=fmean(sides) if sides else None) if changes else None


def _probe(name: str, words: str, pairs: Sequence[tuple[Any, Score | None]]) -> Probe:
    scored = [(before, after) for before, after in pairs if after]
    moves = np.array([after.probability - before.probability for before, after in scored] or [0])
    raised, flipped = int((moves > 1e-9).sum()), sum(a.decision != b.decision for b, a in scored)
    if name in LESIONS:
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
