"""Exclude or include a patient or an image by hand."""

from pathlib import Path

from mastotherm.core.errors import CohortError
from mastotherm.core.exams import Decision, Image
from mastotherm.io.cohort.lookup import PathIndex, match_patients
from mastotherm.quality.checks import Finding
from mastotherm.study.loading import check_study, current_exams
from mastotherm.study.store.store import Store


def decide(store: Store, what: str, decision: Decision, jobs: int | None) -> list[Finding]:
    """Store a decision, and return the findings that then concern that patient or image."""
    images, subjects = store.images(), list[tuple[str, Image | None]]()
    if patient := match_patients([what], {image.identity.patient for image in images}).get(what):
        subjects = [(patient, None)]
    else:
        written = str(Path(what).resolve()) if Path(what).is_file() else what
        path = PathIndex(path for image in images for path in image.paths).find(written)
        subjects = [(image.identity.patient, image) for image in images if path in image.paths]
    if not subjects:
        raise CohortError(
            f"{store.folder} has no patient and no image named {what!r}.\n"
            "Write an ID, or an image's path within its imported folder."
        )
    with store.changing_images():
        earlier = store.journal.decisions()
        for owner, image in subjects:
            # Taking back an exclusion must not switch off the checks as well.
            was = earlier.get(image.id if image else owner)
            takes_back = was and was.excluded and not decision.excluded
            store.journal.decide(owner, image, None if takes_back else decision)
    names = {(owner, image and image.name) for owner, image in subjects}
    findings = check_study(store, current_exams(store, jobs)).findings
    return [
        each for each in findings if each.patient == patient or (each.patient, each.image) in names
    ]
