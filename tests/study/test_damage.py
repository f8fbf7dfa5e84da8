"""A damaged study gives one clear error, or else the right numbers."""

import sqlite3
from contextlib import closing

import numpy as np
import pytest

import mastotherm
from mastotherm import MastothermError

PAGE = 4096


def spoil(study, script):
    with closing(sqlite3.connect(study.folder / "study.sqlite")) as db:
        db.executescript(script)


@pytest.mark.parametrize(
    "script",
    [
        *(f"DROP TABLE {name}" for name in ("roots", "images", "cache", "edits", "locator")),
        *(f"DELETE FROM {name}" for name in ("roots", "patients", "locator")),
        "UPDATE images SET scan = json_set(scan, '$.signature', '')",
        "UPDATE roots SET options = '{\"scale\": -1}'",
        "UPDATE roots SET path = x'00'",
        "UPDATE patients SET record = '{'",
        'UPDATE patients SET record = \'{"table": "sick"}\'',
        "UPDATE patients SET record = '{\"table\": [7]}'",
        "UPDATE images SET identity = '[]'",
        "UPDATE images SET identity = json_set(identity, '$.view', 'above')",
        "UPDATE images SET scan = json_set(scan, '$.sharpness', 'high')",
        "UPDATE images SET scan = json_remove(scan, '$.detection.breasts[0]')",
        "UPDATE images SET file = CAST(file AS BLOB)",
        "UPDATE drawn_circles SET x = 'here'",
        "UPDATE drawn_circles SET side = 'top'",
        "UPDATE locator SET archive = substr(archive, 1, 99)",
        "UPDATE cache SET value = substr(value, 1, length(value) - 8) WHERE length(value) > 3072",
        "UPDATE cache SET value = zeroblob(length(value))",
        "UPDATE cache SET value = 5",
    ],
)
def test_unsound_contents_are_refused(study, model_file, script):
    spoil(study, script)
    with pytest.raises(MastothermError, match="damaged"):
        (study.cohort("paper"), mastotherm.predict(model_file, study.folder))


def test_cut_and_overwritten_pages_never_change_a_number(study):
    def numbers():
        patients = study.cohort("paper").patients
        return [(p.id, p.label, [f.features.tobytes() for f in p.frames]) for p in patients]

    expected, path, rng = numbers(), study.folder / "study.sqlite", np.random.default_rng(0)
    sound, refused = path.read_bytes(), 0
    starts = rng.choice(len(sound) // PAGE, 40, replace=False) * PAGE
    damaged = [sound[:end] for end in (0, 50, PAGE, len(sound) // 2, len(sound) - PAGE)]
    for start, (spared, fill) in zip(starts, [(0, bytes), (200, rng.bytes)] * 20, strict=True):
        damaged.append(sound[: start + spared] + fill(PAGE - spared) + sound[start + PAGE :])
    for content in damaged:
        path.write_bytes(content)
        try:
            assert numbers() == expected
        except MastothermError as error:
            refused += str(error).startswith(str(study.folder))
    assert refused > 15
