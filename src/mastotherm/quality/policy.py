"""The one policy on what a finding sets aside. Every command and page goes through it.

A serious warning sets the image aside, and any other travels with the score. An excluded patient
is in no result at all. A doubt about her diagnosis or her identity keeps her out of training and
evaluation only. `include` overrules all of this, unless there is nothing to use.
"""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from mastotherm.core.cache import Cache
from mastotherm.core.exams import BY_FOLDER, Exam, Image, images_of, is_excluded
from mastotherm.core.fingerprints import code_key, fingerprint
from mastotherm.core.sequences import Series, series_in
from mastotherm.core.types import View
from mastotherm.quality.checks import CHECKS, Finding, Kind, QualityWarning, check_pose
from mastotherm.quality.duplicates import group_by_body, similar_pairs
from mastotherm.quality.sequences import check_loose_frames, check_series

FINAL = (Kind.UNREADABLE, Kind.MISSING, Kind.NO_TORSO, Kind.NO_DIAGNOSIS, Kind.CONFLICT)


@dataclass(frozen=True, kw_only=True, eq=False)
class Checked:
    """The outcome of the checks."""

    #: All exams except those of excluded patients.
    exams: Sequence[Exam]
    findings: list[Finding] = field(default_factory=list)
    #: What was noticed about each image that does not set it aside.
    warnings: dict[Image, list[str]] = field(default_factory=lambda: defaultdict(list))
    #: Why an image is set aside.
    refused: dict[Image, str] = field(default_factory=dict)
    #: The usable frames of each sequence, by its reference frame.
    series: dict[Image, Series] = field(default_factory=dict)
    #: Why a patient takes no part in evaluation and training.
    left_out: dict[str, str] = field(default_factory=dict)
    #: Pairs of patients who may be one woman, and so must share a fold.
    look_alikes: list[tuple[str, str]] = field(default_factory=list)

    def _add(self, exam: Exam, image: Image | None, warning: QualityWarning) -> None:
        decision = (image and image.decision) or exam.decision
        # A table settles what her folders dispute, if a person says so.
        is_final = warning.kind in FINAL and (image or exam.diagnosis.label is None)
        included = decision and not decision.excluded and not is_final
        overruled = bool(warning.serious and included)
        finding = Finding(
            kind=warning.kind,
            patient=exam.patient,
            image=image.name if image else None,
            related=warning.related,
            message=warning.message + " Included on request." * overruled,
            excluded=warning.serious and not overruled,
        )
        self.findings.append(finding)
        if finding.excluded and (not image or finding.kind is Kind.DUPLICATE):
            self.left_out.setdefault(exam.patient, finding.message)
        elif finding.excluded and image:
            self.refused.setdefault(image, finding.message)
        if image and image not in self.refused:
            self.warnings[image].append(finding.message)


def check_exams(exams: Sequence[Exam], *, poses: bool = True) -> Checked:
    """Check each image, and decide which are set aside. No patient's result depends on another's.

    Without ``poses`` the detector has no say, as for pictures of a kind that it does not know.
    """
    checked = Checked(exams=[exam for exam in exams if not is_excluded(exam)])
    checks = [*CHECKS, check_pose] if poses else CHECKS
    by_patient = defaultdict(list)
    for exam in exams:
        by_patient[exam.patient].append(exam)
        for image in exam.images:
            if image.decision and image.decision.excluded:
                checked._add(exam, image, QualityWarning(Kind.MANUAL, image.decision.reason, True))
            for check in checks:
                for warning in () if image in checked.refused else check(image, exam):
                    checked._add(exam, image, warning)
    for own in by_patient.values():
        _check_copies(checked, own)
    for exam in checked.exams:
        _check_one_visit(checked, exam)
        usable = [image for image in exam.images if image not in checked.refused]
        for image, warning in check_loose_frames(usable):
            checked._add(exam, image, warning)
        for series in series_in(usable):
            checked.series[series.reference] = series
            for warning in check_series(series):
                checked._add(exam, series.reference, warning)
    return checked


def check_cohort(checked: Checked, exams: Sequence[Exam], cache: Cache) -> None:
    """Add to what `check_exams` found the reasons why a patient takes no part in evaluations."""
    for exam in {exam.patient: exam for exam in exams}.values():
        _check_patient(checked, exam)
    _check_duplicates(checked, exams, cache)


def _check_patient(checked: Checked, exam: Exam) -> None:
    diagnosis = exam.diagnosis
    if exam.decision and exam.decision.excluded:
        checked._add(exam, None, QualityWarning(Kind.MANUAL, exam.decision.reason, True))
    if diagnosis.conflict or diagnosis.label is None:
        kind = Kind.CONFLICT if diagnosis.conflict else Kind.NO_DIAGNOSIS
        warning = QualityWarning(
            kind, diagnosis.conflict or "she has images but no diagnosis.", True
        )
        checked._add(exam, None, warning)


def _check_copies(checked: Checked, exams: Sequence[Exam]) -> None:
    """Within a patient a copy cannot leak, but it would vote twice."""
    # An image that a person excluded counts as the original, or a copy would bring it back.
    first = {image.scan.digest: image for image in images_of(exams) if is_excluded(image)}
    for exam in exams:
        for image in (image for image in exam.images if image not in checked.refused):
            if (original := first.setdefault(image.scan.digest, image)) is not image:
                message = f"it is a copy of {original.name}."
                checked._add(exam, image, QualityWarning(Kind.COPY, message, True, original.name))


def _check_one_visit(checked: Checked, exam: Exam) -> None:
    """Notice two days or two bodies among images that are averaged as one visit."""
    usable = [image for image in exam.images if image not in checked.refused]
    if len(days := {day for i in usable if (day := i.identity.date or i.scan.date)}) > 1:
        message = f"this visit has images from {min(days)} and {max(days)}. Give each day a folder."
        checked._add(exam, usable[0], QualityWarning(Kind.MIXED, message))
    # A name such as DMR-IR's says whose each file is. A folder says it only of all together.
    frontal = [i for i in usable if i.view is View.FRONTAL and not i.is_in_sequence]
    unnamed = [image for image in frontal if image.identity.source == BY_FOLDER]
    if len(unnamed) > 1 and len(bodies := group_by_body([i.scan for i in unnamed])) > 1:
        first, other = (unnamed[body[0]] for body in bodies[:2])
        message = f"it seems to show another woman than {first.name}. Check whose it is."
        checked._add(exam, other, QualityWarning(Kind.MIXED, message, related=first.name))


def _check_duplicates(checked: Checked, exams: Sequence[Exam], cache: Cache) -> None:
    """Two IDs that share a picture are one woman, so the second is left out with all her images.

    If their diagnoses differ, either could be the wrong one, and both are left out.
    """
    came: dict[str, int] = {}  # the second is the one who came into the study later
    for image in sorted(images_of(exams), key=lambda image: image.id):
        came.setdefault(image.identity.patient, image.id)
    in_turn = sorted(exams, key=lambda exam: came.get(exam.patient, 0))
    usable = [(e, image) for e in in_turn for image in e.images if image not in checked.refused]
    owners, scans = [exam.patient for exam, _ in usable], [image.scan for _, image in usable]
    key = fingerprint(code_key("quality"), owners, [scan.digest for scan in scans])
    if not (pairs := cache.get(key)):
        pairs = json.dumps(similar_pairs(scans, owners))
        cache.update({key: pairs})
    already_out = set(checked.left_out)
    for earlier, later, is_copy in json.loads(pairs):
        pair = usable[earlier], usable[later]
        if not is_copy:
            _note_look_alike(checked, *pair)
            continue
        both_in = already_out.isdisjoint(exam.patient for exam, _ in pair)
        differ = both_in and len({exam.diagnosis.label for exam, _ in pair}) > 1
        for (owner, original), (exam, copy) in (pair, pair[::-1])[: 1 + differ]:
            message = "nearly " * (original.scan.digest != copy.scan.digest)
            message += f"the same picture is {owner.patient}'s ({original.name})"
            message += ", under the other diagnosis" * differ
            message += ", so the patient is left out" * both_in
            warning = QualityWarning(Kind.DUPLICATE, f"{message}.", both_in, original.name)
            checked._add(exam, copy, warning)


def _note_look_alike(
    checked: Checked, first: tuple[Exam, Image], second: tuple[Exam, Image]
) -> None:
    """Only a person can say whether they are one woman, so both stay."""
    (owner, original), (exam, image) = first, second
    message = (
        f"her vessels are those of {owner.patient} ({original.name}), so the two share a fold. "
        "If they are one woman, exclude one ID."
    )
    checked._add(exam, image, QualityWarning(Kind.LOOK_ALIKE, message, False, original.name))
    checked.look_alikes.append((owner.patient, exam.patient))
