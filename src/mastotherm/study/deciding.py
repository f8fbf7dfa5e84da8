"""A person's word on whether a patient or an image takes part."""

from pathlib import Path

from mastotherm.cohort.lookup import PathIndex, match_patients
from mastotherm.errors import CohortError
from mastotherm.quality.findings import Finding
from mastotherm.study.checking import check_cohort
from mastotherm.study.records import Decision
from mastotherm.study.store import Store


def decide(store: Store, what: str, decision: Decision, jobs: int | None) -> list[Finding]:
    """Store it, and return the findings that then concern that patient or image."""
    images = store.images()
    patients = {image.identity.patient for image in images}
    if patient := match_patients([what], patients).get(what):
        store.decide(patient, None, decision)
        return [each for each in check_cohort(store, jobs).findings if each.patient == patient]
    written = str(Path(what).resolve()) if Path(what).is_file() else what
    path = PathIndex(path for image in images for path in image.paths).find(written)
    if not (chosen := [image for image in images if path in image.paths]):
        raise CohortError(f"{store.folder} has no patient and no image named {what!r}.")
    with store.transaction():
        for image in chosen:
            store.decide(image.identity.patient, image, decision)
    names = {(image.identity.patient, image.name) for image in chosen}
    return [
        each for each in check_cohort(store, jobs).findings if (each.patient, each.image) in names
    ]
