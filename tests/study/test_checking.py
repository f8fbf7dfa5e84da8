import shutil

import cv2
import numpy as np
import pytest
from PIL import Image

import mastotherm
from mastotherm import MastothermError, Study
from mastotherm.core.exams import Scan
from mastotherm.quality.duplicates import SAME_PICTURE, signature, similar_pairs
from mastotherm.quality.hashing import patterns_of
from mastotherm.synthetic import SyntheticCohort
from tests.conftest import QUICK, SMALL, import_cohort
from tests.readers.made import fff

LABELS = {patient.id: patient.sick for patient in SMALL}


def summary(findings):
    return {(str(each.kind), each.subject, each.excluded) for each in findings}


def test_the_flaws_of_dmr_ir(data, real_study, tmp_path):
    study = Study(shutil.copytree(real_study.folder, tmp_path / "study"))
    study.import_images(data / "dmr-ir/flawed", labels=data / "dmr-ir/flaws.csv")
    findings, listed = study.check(), (data / "dmr-ir/flaws.csv").read_text("utf-8")
    duplicates = [(each.patient, each.related[:5]) for each in findings if each.kind == "duplicate"]
    listed_pairs = [("T0091", "T0090"), ("T0105", "T0104"), ("T0154", "T0153")]
    assert duplicates == listed_pairs
    # These two have one age, one exam date and the same vessels (model-labelled).
    alike = [(f.patient, f.related[:5], f.excluded) for f in findings if f.kind == "look_alike"]
    assert alike == [("T0425", "T0374", False)]
    assert [(f.kind, f.patient) for f in findings if f.excluded and not f.related] == [
        ("blurred", "T0003"),
        *(("wrong_view", patient) for patient in ("T0141", "T0346", "T0400")),
    ]
    assert sum(each.image not in listed for each in findings) < 0.05 * (237 - listed.count(".txt"))


def pairs_of_whole_pictures(signatures, owners=None):
    scans = [Scan(stamp="", digest="any", signature=each) for each in signatures]
    return [pair[:2] for pair in similar_pairs(scans, owners or list(map(str, range(len(scans)))))]


COPIES = {
    "coarser": lambda values: values.round(1),
    "smaller": lambda values: cv2.resize(
        values, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA
    ),
    "shifted": lambda values: np.roll(values, (2, 3), (0, 1)),
    "mirrored": lambda values: values[:, ::-1],
    "grey JPEG": lambda values: cv2.imdecode(
        cv2.imencode(".jpg", cv2.normalize(values, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U))[1], 0
    ).astype(np.float32),
}


@pytest.mark.parametrize("how", COPIES)
def test_real_pictures_are_found_again_when_saved_otherwise(data, how):
    originals = [
        mastotherm.read_thermogram(path) for path in sorted(data.glob("dmr-ir/frontal/*/*"))[::12]
    ]
    unit = "grey" if "grey" in how else "celsius"
    copies = [mastotherm.Thermogram(COPIES[how](each.values), unit) for each in originals]
    pairs = pairs_of_whole_pictures(map(signature, originals + copies))
    assert pairs == [(n, n + len(originals)) for n in range(len(originals))]


def test_the_hashes_lose_no_pair_that_comparing_all_would_find():
    rng = np.random.default_rng(0)
    originals, noise = rng.normal(size=(2, 600, 48, 64))
    likeness = np.linspace(0.62, 0.7, 600)[:, None, None]
    copies = likeness * originals + np.sqrt(1 - likeness**2) * noise
    copies[::2] = copies[::2, :, ::-1]
    blank = np.zeros((2, 48, 64))
    signatures = [(20 * each).astype(np.int8).tobytes() for each in (*originals, *copies, *blank)]
    patterns = patterns_of(signatures, (48, 64))
    own, mirrored = (patterns[..., ::turn].reshape(len(patterns), -1) for turn in (1, -1))
    best = np.maximum(own @ own.T, own @ mirrored.T)
    expected = list(map(tuple, np.argwhere(np.triu(best > SAME_PICTURE, 1)).tolist()))
    assert 300 < len(expected) < 450
    assert pairs_of_whole_pictures(signatures) == expected


def test_no_two_of_many_similar_bodies_are_duplicates():
    cohort = SyntheticCohort(patients=150, frontal_frames=1, shape=(120, 160))
    images = [(patient.id, image.thermogram) for patient in cohort for image in patient.images()]
    signatures = [signature(each) for _, each in images]
    assert pairs_of_whole_pictures(signatures, [who for who, _ in images]) == []


def test_bad_files_are_set_aside_with_their_reasons_and_stop_nothing(study):
    folder = study.folder / "cohort/images/synthetic-001"
    sound = min(folder.iterdir())
    values = np.loadtxt(sound)
    (folder / "cut.txt").write_bytes(sound.read_bytes()[:20_001])
    np.savetxt(folder / "short.txt", values[:110], "%.2f")
    (folder / "empty.jpg").touch()
    shutil.copy(sound, folder / "z copy.txt")
    np.save(folder / "kelvin.npy", values + 273.15)
    np.save(folder / "blurred.npy", cv2.GaussianBlur(cv2.resize(values, (640, 480)), (0, 0), 22))
    Image.fromarray(values > 28).save(folder / "mask.png")
    Image.fromarray(np.interp(values, (20, 37), (255, 0)).astype(np.uint8)).save(
        folder / "black-hot.png"
    )
    kinds = {
        "unreadable": ["cut.txt", "empty.jpg"],
        "implausible": ["kelvin.npy", "short.txt", "mask.png", "black-hot.png"],
        "blurred": ["blurred.npy"],
        "copy": ["z copy.txt"],
    }
    expected = {(kind, f"synthetic-001/{name}", True) for kind in kinds for name in kinds[kind]}
    assert summary(import_cohort(study, study.folder / "cohort").findings) == expected
    result = study.evaluate(QUICK, folds=4, repeats=1)
    assert (len(result.patients), len(result.cohort.patients[0].frames)) == (24, 6)
    assert "The file looks cut off" in (study.folder / "results/report.html").read_text("utf-8")

    assert not study.include("blurred.npy")[0].excluded
    assert study.include("cut.txt")[0].excluded
    assert len(study.cohort(QUICK).patients[0].frames) == 7


def test_what_the_locator_sees_amiss(study):
    folder = study.folder / "cohort/images/synthetic-001"
    frontal, *_, left90 = (np.loadtxt(path) + 0.2 for path in sorted(folder.iterdir()))
    circle = study.circles().row(0, named=True)
    x, y, radius = (round(circle[name]) for name in ("x", "y", "radius"))
    covered = frontal.copy()
    covered[y - radius : y + radius, x - radius : x + radius] -= 9
    pictures = {
        "a_frontal": left90,
        "b": frontal.T,
        "c_frontal": frontal[: y + radius // 4],
        "d": covered,
    }
    for name, values in pictures.items():
        np.save(folder / name, values)
    found = summary(study.import_images(folder.parent).findings)
    expected = [
        ("wrong_view", "a_frontal", True),
        ("no_torso", "b", True),
        ("incomplete", "c_frontal", True),
        ("incomplete", "d", False),
    ]
    assert found == {(kind, f"synthetic-001/{name}.npy", out) for kind, name, out in expected}


def test_a_file_that_is_damaged_or_removed_later_is_noticed(study):
    first, second, *_ = sorted(study.folder.glob("cohort/images/*/*"))
    first.write_bytes(first.read_bytes()[:20_001])
    second.unlink()
    assert [finding.kind for finding in study.check()] == ["unreadable", "missing"]
    assert len(study.cohort(QUICK).patients[0].frames) == 4


def test_a_copy_does_not_bring_back_an_excluded_image(study):
    original = min(study.folder.glob("cohort/images/*/*"))
    study.exclude(original.name, reason="she moved")
    shutil.copy(original, original.with_name("again.txt"))
    study.import_images(original.parents[1])
    assert len(study.cohort(QUICK).patients[0].frames) == 5


def test_gaps_and_conflicts_in_the_diagnoses(study):
    folder = study.folder / "cohort"
    (folder / "images/synthetic-001").rename(folder / "images/ignored")
    for path in (folder / "images/ignored").iterdir():
        path.rename(path.with_name(path.name.replace("synthetic-001", "stranger")))
    with (folder / "diagnoses.csv").open("a") as table:
        table.write(f"synthetic-002,{int(not LABELS['synthetic-002'])}\n")
    assert summary(import_cohort(study, folder).findings) == {
        ("no_diagnosis", "stranger", True),
        ("no_images", "synthetic-001", False),
        ("conflicting_diagnosis", "synthetic-002", True),
        ("changed_diagnosis", "synthetic-002", False),
    }
    assert set(study.cohort(QUICK).left_out) == {"stranger", "synthetic-002"}


@pytest.mark.parametrize("same_diagnosis", [True, False])
def test_a_shared_picture_takes_out_the_whole_patient(study, same_diagnosis):
    first, *others = LABELS
    twin = next(other for other in others if (LABELS[other] == LABELS[first]) == same_diagnosis)
    images = study.folder / "cohort/images"
    np.save(images / twin / "again.npy", np.loadtxt(min((images / first).iterdir())).round(1))
    study.import_images(images)
    assert set(study.cohort(QUICK).left_out) == ({twin} if same_diagnosis else {first, twin})
    study.exclude("again.npy", reason="filed under the wrong patient")
    assert not study.cohort(QUICK).left_out


def test_healthy_and_sick_folders_need_no_table(cohort_folder, tmp_path):
    sources = (min(folder.iterdir()) for folder in sorted(cohort_folder.glob("images/*")))
    for name in ("healthy/Ana.txt", "sick/Bea.txt", "healthy/Cy/a.txt", "sick/Cy/b.txt"):
        (path := tmp_path / "images" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(next(sources), path)
    together, apart = Study(tmp_path / "together"), Study(tmp_path / "apart")
    together.import_images(tmp_path / "images")
    apart.import_images(tmp_path / "images/healthy")
    with pytest.raises(MastothermError, match=r"for Cy\. Are they the same women"):
        apart.import_images(tmp_path / "images/sick")
    apart.import_images(tmp_path / "images/sick", same_patients=True)
    for study in (together, apart):
        assert study.patients().select("patient", "label").rows() == [
            ("Ana", 0),
            ("Bea", 1),
            ("Cy", None),
        ]
    # Her pictures are of two invented women.
    conflict, mixed = ("conflicting_diagnosis", "Cy", True), "mixed_visit"
    assert summary(together.check()) == {conflict, (mixed, "sick/Cy/b.txt", False)}
    changed = "changed_diagnosis", "Cy", False
    assert summary(apart.check()) == {conflict, changed, (mixed, "Cy/b.txt", False)}


def test_each_frame_of_a_sequence_is_an_image(study, tmp_path):
    images = study.folder / "cohort/images"
    frames = [np.loadtxt(path) + 0.3 for path in sorted((images / "synthetic-001").iterdir())[:2]]
    (images / "synthetic-001/film.seq").write_bytes(b"".join(map(fff, frames)))
    (tmp_path / "circles.csv").write_text(
        "image,side,x,y,radius\nfilm.seq,left,100,70,20\nfilm.seq#2,right,60,70,20", "utf-8"
    )
    added = study.import_images(images, circles=tmp_path / "circles.csv").images.drop_nulls(
        "camera"
    )
    assert added["image"].to_list() == ["synthetic-001/film.seq#1", "synthetic-001/film.seq#2"]
    assert study.circles()["source"][:4].to_list() == ["drawn", "located", "drawn", "drawn"]


def test_circles_on_a_rejected_image_count_only_once_all_are_drawn(study, tmp_path):
    images, located = study.folder / "cohort/images", study.circles(located=True)
    frontal = np.loadtxt(min((images / "synthetic-001").iterdir()))
    np.save(images / "synthetic-001/odd.npy", frontal.T)
    rows = "image,side,x,y,radius\nodd.npy,left,80,100,20\nodd.npy,right,40,100,20"
    (tmp_path / "odd.csv").write_text(rows, "utf-8")
    found = study.import_images(images, circles=tmp_path / "odd.csv").findings
    assert summary(found) == {("no_torso", "synthetic-001/odd.npy", True)}
    assert study.circles(located=True).equals(located)

    located.drop("source").write_csv(tmp_path / "all.csv")
    assert not study.import_images(images, circles=tmp_path / "all.csv").findings[0].excluded
    assert len(study.cohort(QUICK).patients[0].frames) == 7


def test_two_drawn_breasts_do_not_overrule_the_tables_view(cohort_folder, tmp_path):
    (images := tmp_path / "images").mkdir()
    shutil.copy(min(cohort_folder.glob("images/*/*")), images / "P1.txt")
    labels, circles = tmp_path / "labels.csv", tmp_path / "circles.csv"
    labels.write_text("image,view,diagnosis\nP1.txt,left45,sick", "utf-8")
    rows = "image,side,x,y,radius\nP1.txt,left,100,70,20\nP1.txt,right,60,70,20"
    circles.write_text(rows, "utf-8")
    with pytest.raises(MastothermError, match="a left45 view has no circle for the right breast"):
        Study(tmp_path / "study").import_images(images, labels=labels, circles=circles)


def test_two_drawn_breasts_overrule_a_guessed_view(data, tmp_path):
    (images := tmp_path / "images").mkdir()
    shutil.copy(min(data.glob("dmr-ir/frontal/T0338/*")), images / "P1.txt")  # her arms are down
    rows = "image,side,x,y,radius\nP1.txt,left,400,250,70\nP1.txt,right,240,250,70"
    (tmp_path / "circles.csv").write_text(rows, "utf-8")
    (study := Study(tmp_path / "study")).import_images(images, circles=tmp_path / "circles.csv")
    assert study.import_images(images).images["view"].to_list() == ["frontal"]
    assert study.circles()["source"].to_list() == ["drawn", "drawn"]
