"""What is wrong with a study's data, and what is set aside because of it."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from mastotherm.archive import fingerprint
from mastotherm.cohort.patients import Record
from mastotherm.errors import StorageError
from mastotherm.quality.duplicates import similar_pairs
from mastotherm.quality.findings import Finding, Kind
from mastotherm.quality.images import BLURRED, SOFT
from mastotherm.study.records import MOVED, Decision, Image
from mastotherm.study.refreshing import current_images
from mastotherm.study.store import Store, StoredSignatures
from mastotherm.thermogram import Circles

# These cannot be overruled, since there is nothing to include.
_FINAL = (Kind.UNREADABLE, Kind.MISSING, Kind.NO_TORSO, Kind.NO_DIAGNOSIS)
_OF_THE_PATIENT = (Kind.DUPLICATE, Kind.NO_DIAGNOSIS, Kind.CONFLICT)


@dataclass(frozen=True, kw_only=True)
class Checked:
    images: Sequence[Image]
    records: Mapping[str, Record]
    decisions: Mapping[str | int, Decision]
    findings: list[Finding] = field(default_factory=list)
    #: Why an image is not measured at all.
    refused: dict[Image, str] = field(default_factory=dict)
    #: Why a patient takes no part in evaluation and training.
    barred: dict[str, str] = field(default_factory=dict)

    @property
    def usable(self) -> list[Image]:
        return [image for image in self.images if image not in self.refused]

    def decision_on(self, patient: str, image: Image | None = None) -> Decision | None:
        return self.decisions.get(image.id if image else patient) or self.decisions.get(patient)

    def add_fault(
        self, image: Image, kind: Kind, message: str, excluded: bool, related: Image | None = None
    ) -> None:
        finding = Finding(
            kind=kind,
            patient=image.identity.patient,
            image=image.name,
            related=related.name if related else None,
            message=message,
            excluded=excluded,
        )
        self.add(finding, image)

    def add(self, finding: Finding, image: Image | None = None, *, final: bool = False) -> None:
        """Record a finding and act on it, unless a person has overruled it."""
        decision = self.decision_on(finding.patient, image)
        overruled = decision and not decision.excluded and not (final or finding.kind in _FINAL)
        if finding.excluded and overruled:
            finding = replace(
                finding, message=f"{finding.message} Included on request.", excluded=False
            )
        self.findings.append(finding)
        if finding.excluded and image and finding.kind not in _OF_THE_PATIENT:
            self.refused.setdefault(image, finding.message)
        elif finding.excluded:
            self.barred.setdefault(finding.patient, finding.message)


def check_images(store: Store, jobs: int | None, *, by_networks: bool = True) -> Checked:
    """Each image on its own, which is all that scoring needs."""
    checked = Checked(
        images=current_images(store, jobs), records=store.patients(), decisions=store.decisions()
    )
    if any(image.identity.patient not in checked.records for image in checked.images):
        raise StorageError(
            f"{store.folder}: some images' patients are not in it.\n"
            "If an import has just run, try again. If not, the study is damaged: import them again."
        )
    for image in checked.images:
        for kind, message, excluded in _faults(image, checked.decisions.get(image.id)):
            checked.add_fault(image, kind, message, excluded)
    if by_networks and not is_foreign(checked.images, drawn := store.drawn_circles()):
        _add_misgivings(checked, drawn)
    return checked


def is_foreign(images: Sequence[Image], drawn: Mapping[int, Circles]) -> bool:
    """Whether someone marks breasts in a study where the networks mostly see no torso."""
    sightings = (image.content.sighting for image in images if not image.content.implausible)
    torsos = [sighting.torso for sighting in sightings if sighting]
    return bool(drawn) and sum(torsos) < len(torsos) / 2


def _add_misgivings(checked: Checked, drawn: Mapping[int, Circles]) -> None:
    found = {i: i.content.misgivings(i.identity.view) for i in checked.usable if i.content.sighting}
    # Drawn circles vouch for an image only where they are used. Until then, who was drawn would
    # decide who takes part.
    marked = {image for image in found if image.is_fully_marked(drawn.get(image.id, {}))}
    in_use = all(image in marked or any(m.serious for m in found[image]) for image in found)
    for image, own in found.items():
        for kind, message, serious in own:
            checked.add_fault(image, kind, message, serious and not (in_use and image in marked))


def check_cohort(store: Store, jobs: int | None) -> Checked:
    """The images, the diagnoses, and pictures that occur twice."""
    checked = check_images(store, jobs)
    pictured = {image.identity.patient for image in checked.images}
    for patient, record in checked.records.items():
        for kind, message in _gaps(record, patient in pictured, checked.decision_on(patient)):
            finding = Finding(
                kind=kind, patient=patient, message=message, excluded=patient in pictured
            )
            checked.add(finding, final=record.label is None)
    _add_short_matrices(checked)
    _add_copies(checked)
    _add_duplicates(checked, store)
    return checked


def _faults(image: Image, decision: Decision | None) -> Iterator[tuple[Kind, str, bool]]:
    content = image.content
    if image.is_removed:
        yield Kind.MISSING, f"the file is gone. Import the folder again to forget it. {MOVED}", True
    elif content.unreadable:
        yield Kind.UNREADABLE, " ".join(content.unreadable.split()), True
    elif content.implausible:
        yield Kind.IMPLAUSIBLE, content.implausible, True
    elif content.sharpness < SOFT:
        how = "too blurred to use" if content.sharpness < BLURRED else "somewhat blurred"
        yield (
            Kind.BLURRED,
            f"it is {how} (sharpness {content.sharpness:.3f}).",
            content.sharpness < BLURRED,
        )
    if decision and decision.excluded:
        yield Kind.MANUAL, decision.reason, True


def _gaps(record: Record, pictured: bool, decision: Decision | None) -> Iterator[tuple[Kind, str]]:
    if decision and decision.excluded:
        yield Kind.MANUAL, decision.reason
    if not pictured:
        yield Kind.NO_IMAGES, "she has a diagnosis but no images."
    if record.conflict:
        yield Kind.CONFLICT, record.conflict
    elif record.label is None:
        yield Kind.NO_DIAGNOSIS, "she has images but no diagnosis."


def _add_short_matrices(checked: Checked) -> None:
    """Text that was cut off at the end of a row reads as a whole, but shorter, picture."""
    texts = [image for image in checked.usable if image.content.format == "text"]
    shapes = Counter(image.content.shape for image in texts)
    usual = {columns: rows for (rows, columns), _ in reversed(shapes.most_common())}
    for image in texts:
        rows, columns = image.content.shape
        if rows < usual[columns] and shapes[rows, columns] == 1 < shapes[usual[columns], columns]:
            message = (
                f"it has {rows} rows, and others of its width {usual[columns]}. It looks cut off."
            )
            checked.add_fault(image, Kind.IMPLAUSIBLE, message, True)


def _add_copies(checked: Checked) -> None:
    """Within a patient a copy cannot leak, but it would vote twice."""
    first: dict[tuple[str, str], Image] = {}
    # One that a person set aside counts as the original, or a copy would bring it back.
    decided = [
        image for image in checked.refused if image.id in checked.decisions and image.content.digest
    ]
    for image in decided + checked.usable:
        original = first.setdefault((image.identity.patient, image.content.digest), image)
        if original is not image and image not in checked.refused:
            checked.add_fault(image, Kind.COPY, f"it is a copy of {original.name}.", True, original)


def _add_duplicates(checked: Checked, store: Store) -> None:
    """Two IDs that share a picture are one woman, so the second goes with all its images.

    If their diagnoses differ, either could be the wrong one, and both go.
    """
    images, already_out = checked.usable, set(checked.barred)
    for earlier, later in _pairs(images, store):
        pair = images[earlier], images[later]
        patients = [image.identity.patient for image in pair]
        both_in = already_out.isdisjoint(patients)
        differ = both_in and len({checked.records[patient].label for patient in patients}) > 1
        for original, copy in (pair, pair[::-1])[: 1 + differ]:
            message = f"the same picture is {original.identity.patient}'s ({original.name})"
            message += (
                ", under the other diagnosis" * differ
                + ", so the patient is left out" * both_in
                + "."
            )
            checked.add_fault(copy, Kind.DUPLICATE, message, both_in, original)


def _pairs(images: Sequence[Image], store: Store) -> list[list[int]]:
    owners = [image.identity.patient for image in images]
    key = fingerprint("duplicates", owners, [image.content.digest for image in images])
    if not isinstance(pairs := store.cached(key), bytes):
        pairs = np.array(similar_pairs(StoredSignatures(store, images), owners), "<i8").tobytes()
        store.cache({key: pairs})
    return list(np.frombuffer(pairs, "<i8").reshape(-1, 2).tolist())
