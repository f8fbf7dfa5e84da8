"""No cache can serve numbers that other code made."""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import pytest

import mastotherm
from mastotherm import MastothermError
from mastotherm.core.cache import FolderCache
from mastotherm.features import PaperFeatures
from mastotherm.pipeline import measuring, reading
from tests.conftest import QUICK

MEAN = "left_original_fos_mean"


def scaled(factor):
    @dataclass(frozen=True, kw_only=True)
    class Scaled(PaperFeatures):
        def extract(self, patches):
            return factor * super().extract(patches)

    return Scaled(levels=16)


def test_a_subclass_neither_gets_nor_spoils_its_parents_numbers(cohort_folder, tmp_path):
    study = mastotherm.Study(tmp_path / "study")
    study.import_images(cohort_folder / "images/synthetic-001")
    sets = scaled(2), PaperFeatures(levels=16), scaled(3)
    found = [study.features(each)[MEAN][0] for each in sets]
    assert found == pytest.approx([2 * found[1], found[1], 3 * found[1]])
    assert 25 < found[1] < 40


def test_a_subclass_is_not_saved_as_its_parent(study, tmp_path):
    model = study.train(replace(QUICK, feature_set=scaled(2)), folds=2, repeats=1)
    assert model.predict(study.exams()[:1]).patients["probability"].count() == 1
    with pytest.raises(MastothermError, match="Scaled is not a part of mastotherm"):
        model.save(tmp_path / "model")


def test_changed_code_reaches_the_kernels_and_the_features(cohort_folder, tmp_path):
    source, ignore = Path(mastotherm.__file__).parent, shutil.ignore_patterns("__pycache__")
    package = shutil.copytree(source, tmp_path / "site/mastotherm", ignore=ignore)
    (package / "features/step.py").write_text("STEP = 1\n", "utf-8")
    with (package / "features/moments.py").open("a", encoding="utf-8") as module:
        module.write(
            "from mastotherm.core.kernels import kernel\n"
            "from mastotherm.features.step import STEP\n"
            "@kernel\ndef step(): return STEP\n"
            "def _measure(patch): return np.full(53, step())\n"
        )
    mastotherm.Study(tmp_path / "study").import_images(min(cohort_folder.glob("images/*/*")))
    script = "import mastotherm; print(mastotherm.Study('study').features('moments')[0, 2])"

    def first_feature():
        environment = {**os.environ, "PYTHONPATH": str(package.parent)}
        return float(
            subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=environment)
        )

    assert first_feature() == 1
    (package / "features/step.py").write_text("STEP = 20\n", "utf-8")
    assert first_feature() == 20


def test_a_folder_cache_forgets_what_a_crash_cut_off(tmp_path):
    cache = FolderCache(tmp_path / "cache")
    cache.update({"a": b"numbers"})
    (first,) = tmp_path.glob("cache/*")
    cache.update({"b": "a reason"})
    first.write_bytes(first.read_bytes()[:-1])
    assert list(map(FolderCache(tmp_path / "cache").get, "ab")) == [None, "a reason"]


def test_the_defaults_features_come_with_the_import_and_are_the_same(cohort_folder, tmp_path):
    images = shutil.copytree(cohort_folder / "images/synthetic-001", tmp_path / "images")
    method, study = mastotherm.make_method(), mastotherm.Study(tmp_path / "study", jobs=1)
    study.import_images(images)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(measuring, "read_image", None)
        early = study.features(method.feature_set)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(reading, "extracting_ahead", lambda *_: None)
        (other := mastotherm.Study(tmp_path / "other", jobs=1)).import_images(images)
    assert len(early) > 1
    assert early.equals(other.features(method.feature_set))
