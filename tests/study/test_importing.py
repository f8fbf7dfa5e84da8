import shutil

import numpy as np
import pytest

from mastotherm import ImageOptions, MastothermError, Study
from mastotherm.pipeline.reading import read_exams
from tests.conftest import import_cohort, knowledge

IMAGE = "images/synthetic-003/extra.txt"
HEADER = "image,side,x,y,radius\n"


def first_image(folder):
    return min(folder.glob("images/*/*"))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (
            "diagnoses.csv",
            "patient,diagnosis\nsynthetic-001,maybe",
            r"diagnoses\.csv: .*'maybe' \(line 2\)",
        ),
        ("diagnoses.csv", "who,what\nP1,sick", "(?s)no row names the columns.*--patient-column"),
        (
            "circles.csv",
            HEADER + "{image},left,5000,60,20",
            r"circles\.csv: .*does not suit an image",
        ),
        ("circles.csv", HEADER + "{image},left,0.6,0.5,0.2", "in that image's pixels"),
        ("circles.csv", HEADER + "{image},left,40,60,20\n{image},right,120,60,20", "swapped"),
        (
            "circles.csv",
            HEADER + "{image},left,110,60,20\n{image},left,111,60,20",
            "second left circle",
        ),
        ("circles.csv", HEADER + "{image},top,110,60,20", "line 2: side is 'top'"),
        ("circles.csv", HEADER + "{image},left,nan,60,20", "line 2: x is 'nan'"),
        ("circles.csv", HEADER + "other.txt,left,110,60,20", "none of its images"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(study, tmp_path, name, content, message):
    folder = study.folder / "cohort"
    image = first_image(folder)
    np.savetxt(folder / IMAGE, np.loadtxt(image) + 1, "%.2f")
    (folder / name).write_text(content.format(image=image.relative_to(folder / "images")), "utf-8")
    before = knowledge(study)
    for target in (study, Study(tmp_path / "new")):
        with pytest.raises(MastothermError, match=message):
            import_cohort(target, folder)
    assert knowledge(study) == before
    assert not (tmp_path / "new").exists()


def test_a_table_of_other_patients_is_refused(cohort_folder, tmp_path):
    (table := tmp_path / "table.csv").write_text("patient,diagnosis\nP1,sick", "utf-8")
    with pytest.raises(MastothermError, match="It lists P1"):
        Study(tmp_path / "study").import_images(cohort_folder / "images", labels=table)


def test_importing_again_adds_files_and_corrections_and_keeps_circles(study):
    folder, circles = study.folder / "cohort", study.circles()
    np.savetxt(folder / IMAGE, np.loadtxt(first_image(folder)) + 1, "%.2f")
    was = import_cohort(study, folder)
    (folder / "fix.csv").write_text(
        f"patient,diagnosis\nsynthetic-001,{1 - was.patients['label'][0]}", "utf-8"
    )
    now = study.import_images(folder / "images", labels=folder / "fix.csv")
    assert (was.new_images, now.new_images, len(now.images)) == (1, 0, 24 * 6 + 1)
    assert (now.patients["label"] != was.patients["label"]).arg_true().to_list() == [0]
    assert set(circles.rows()) < set(study.circles().rows())


def test_a_file_that_comes_back_has_its_circles_again(study, tmp_path):
    folder, circles = study.folder / "cohort", study.circles()
    shutil.move(image := first_image(folder), tmp_path / "away")
    assert len(study.import_images(folder / "images").images) == 24 * 6 - 1
    shutil.move(tmp_path / "away", image)
    study.import_images(folder / "images")
    assert study.circles().equals(circles)


def test_a_moved_folder_is_followed(study, tmp_path):
    circles = study.circles().drop("root")
    moved = shutil.move(study.folder / "cohort", tmp_path / "moved")
    result = study.import_images(moved / "images")
    assert (len(result.images), result.new_images, result.findings) == (24 * 6, 0, [])
    assert study.circles().drop("root").equals(circles)


def test_a_folder_keeps_its_reading_options(tmp_path, cohort_folder):
    (images := tmp_path / "images").mkdir()
    np.save(images / "Ana.npy", np.loadtxt(first_image(cohort_folder)) + 273.15)
    with pytest.raises(MastothermError, match=r"Ana\.npy: it reads from 29.*--unit kelvin"):
        (study := Study(tmp_path / "study")).import_images(images)
    study.import_images(images, options=ImageOptions(unit="kelvin"))
    np.save(images / "Bea.npy", np.loadtxt(max(cohort_folder.glob("images/*/*"))) + 273.15)
    assert {finding.kind for finding in study.import_images(images).findings} == {"no_diagnosis"}


def test_strays_and_overlapping_folders_add_nothing(study):
    folder = study.folder / "cohort"
    for stray in ("notes.txt", ".DS_Store", "synthetic-001/Thumbs.db", "synthetic-001/._x.txt"):
        (folder / "images" / stray).write_text("Room at 22 °C.", "utf-8")
    for root in (folder / "images", folder, folder / "images/synthetic-002"):
        assert len(study.import_images(root).images) == 24 * 6


def test_a_study_will_not_settle_on_the_users_files(cohort_folder, tmp_path):
    (tmp_path / "results").mkdir()
    for folder in (tmp_path, cohort_folder / "images", cohort_folder / "circles.csv"):
        with pytest.raises(MastothermError, match="folder"):
            import_cohort(Study(folder), cohort_folder)


def test_an_exam_has_each_sides_diagnosis_and_each_images_protocol_and_time(data, tmp_path):
    cali, study = data / "cameras/cali", Study(tmp_path / "study")
    study.import_images(cali, labels=cali / "Diagnostics.csv")
    (exam,) = study.exams()
    assert (exam.diagnosis.label, dict(exam.diagnosis.sides)) == (0, {"left": 0, "right": 0})
    (exam,) = read_exams(data / "cameras/flir-e40bx.jpg")
    assert exam.images[0].time.date() == exam.date

    (tmp_path / "dmr").mkdir()
    for name in ("T1.1.1.S.2012-10-08.00.txt", "T1.1.1.D.2012-10-08.07.txt", "PAC_2_DN3.txt"):
        shutil.copy(min(data.glob("dmr-ir/frontal/*/*")), tmp_path / "dmr" / name)
    (table := tmp_path / "sides.csv").write_text("id,left,right\nT1,PM,N\nPAC_2,,PM", "utf-8")
    study.import_images(tmp_path / "dmr", labels=table)
    _, pac, t1 = study.exams()
    assert (t1.diagnosis.sides, pac.diagnosis.sides) == ({"left": 1, "right": 0}, {"right": 1})
    assert [i.protocol for i in (*pac.images, *t1.images)] == ["dynamic", "dynamic", "static"]
