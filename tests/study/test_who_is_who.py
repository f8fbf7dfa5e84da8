"""No import merges two women, splits one, or puts a person's work on the wrong picture."""

import io
import shutil

import numpy as np
import pytest

import mastotherm
from mastotherm import MastothermError, Study
from mastotherm.synthetic import SyntheticCohort

PEOPLE = SyntheticCohort(patients=6, frontal_frames=2, side_views=False, shape=(120, 160))
CIRCLES = "image,side,x,y,radius\n{0},left,{1},60,20\n{0},right,50,60,20\n"


@pytest.fixture(scope="module")
def pictures():
    def saved(image):
        np.save(buffer := io.BytesIO(), image.thermogram.values)
        return buffer.getvalue()

    return [[saved(image) for image in person.images()] for person in PEOPLE]


@pytest.fixture
def put(pictures, tmp_path, monkeypatch):
    """Writes text, or the picture of the woman with that number."""
    monkeypatch.chdir(tmp_path)

    def write(name, content, frame=0):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else pictures[content][frame])
        return name

    return write


@pytest.fixture
def study(tmp_path):
    return Study(tmp_path / "study", jobs=1)


def owners(study):
    return dict(study.images().select("image", "patient").rows())


def labels(study):
    return dict(study.patients().select("patient", "label").rows())


def drawn(study):
    return dict(study.circles().filter(source="drawn", side="left").select("image", "x").rows())


@pytest.mark.parametrize("second", ["P0,sick\nP1,healthy", "P0,healthy\nP1,sick"])
def test_a_second_clinic_with_the_same_ids_needs_a_prefix(put, study, second):
    for number, name in enumerate(("a/P0.npy", "a/P1.npy", "b/P0.npy", "b/P1.npy")):
        put(name, number)
    study.import_images("a", labels=put("a.csv", "patient,diagnosis\nP0,healthy\nP1,sick"))
    table = put("b.csv", f"patient,diagnosis\n{second}")
    with pytest.raises(MastothermError, match=r"(?s)Are they the same women.*--prefix B-"):
        study.import_images("b", labels=table)
    study.import_images("b", labels=table, prefix="B-")
    expected = {"P0": 0, "P1": 1, "B-P0": int("0,sick" in second), "B-P1": int("1,sick" in second)}
    assert (labels(study), study.check()) == (expected, [])
    shutil.move("b", "moved")
    study.import_images("moved", labels=table)  # the folder keeps its prefix
    assert (labels(study), len(study.images())) == (expected, 4)


def test_further_visits_in_another_folder_are_the_same_women(put, study, caplog):
    study.import_images(put("a/Ana/visit1/front.npy", 0)[0])
    study.import_images(put("b/Ana/visit2/front.npy", 0, frame=1)[0])
    assert "Added images to 1 patient that the study had already" in caplog.text
    put("c/Ana/visit2/front.npy", 1)
    with pytest.raises(MastothermError, match="--same-patients"):
        study.import_images("c")
    assert set(study.import_images("c", same_patients=True).images["patient"]) == {"Ana"}


def test_each_changed_diagnosis_is_listed_and_kept(put, study, caplog):
    put("a/Ana.npy", 0), put("a/Bea.npy", 1)
    for rows in (
        "Ana,healthy,\nBea,sick,left",
        "Ana,sick,\nBea,sick,right",
        "Ana,,\nBea,sick,right",
    ):
        study.import_images("a", labels=put("t.csv", f"patient,diagnosis,affected side\n{rows}"))
    assert "Ana: her diagnosis changes from healthy to sick." in caplog.text
    history = [(f.patient, f.message[15:]) for f in study.check() if f.kind == "changed_diagnosis"]
    assert history == [
        ("Ana", "t.csv changed her diagnosis from healthy to sick."),
        ("Bea", "t.csv changed her diagnosis from sick (left) to sick (right)."),
        ("Ana", "t.csv changed her diagnosis from sick to unknown."),
    ]


def test_predict_scores_women_and_not_weekdays(put, model_file):
    for number, name in enumerate(("tuesday/ana", "tuesday/bea", "friday/cleo")):
        put(f"new/{name}-front.npy", number)
    assert mastotherm.predict(model_file, "new").patients["patient"].to_list() == [
        "ana",
        "bea",
        "cleo",
    ]
    put("new/porto/dora.npy", 3), put("new/porto/eva.npy", 4)
    with pytest.raises(MastothermError, match="cannot tell whether porto/dora"):
        mastotherm.predict(model_file, "new")


def test_a_table_that_names_the_files_settles_the_question(put, study):
    for name, number, frame in (("PAT_01_1", 0, 0), ("PAT_01_2", 0, 1), ("PAT_02_1", 1, 0)):
        put(f"a/{name}.npy", number, frame)
    rows = "PAT_01_1.npy,sick{0}\nPAT_01_2.npy,sick{0}\nPAT_02_1.npy,healthy{1}"
    with pytest.raises(MastothermError, match="cannot tell"):
        study.import_images("a", labels=put("t.csv", "image,diagnosis\n" + rows.format("", "")))
    table = "image,diagnosis,patient\n" + rows.format(",Ana", ",Bea")
    study.import_images("a", labels=put("t.csv", table))
    study.import_images("a")
    assert labels(study) == {"Ana": 1, "Bea": 0}


def test_a_misfiled_image_goes_to_the_folder_that_it_is_moved_to(put, study):
    put("a/Ana/w.npy", 0), put("a/Ana/x.npy", 1), put("a/Bea/y.npy", 1, frame=1)
    rows = "Ana/w.npy,Ana,sick\nAna/x.npy,Ana,sick\nBea/y.npy,Bea,healthy"
    study.import_images("a", labels=put("t.csv", f"image,patient,diagnosis\n{rows}"))
    shutil.move("a/Ana/x.npy", "a/Bea")
    study.import_images("a", labels=put("t.csv", "patient,diagnosis\nAna,sick\nBea,healthy"))
    assert owners(study) == {"Ana/w.npy": "Ana", "Bea/x.npy": "Bea", "Bea/y.npy": "Bea"}


@pytest.mark.parametrize("offline", ["a", "a/Ana"])
def test_a_copy_does_not_take_an_image_from_a_folder_that_is_offline(put, study, offline):
    put("a/Ana/x.npy", 0), put("b/Bea/x.npy", 0)
    study.import_images("a")
    shutil.move(offline, "away")
    study.import_images("b")
    shutil.move("away", offline)
    assert owners(study) == {"Ana/x.npy": "Ana", "Bea/x.npy": "Bea"}
    assert [each.patient for each in study.check() if each.kind == "duplicate"] == ["Bea"]


@pytest.mark.parametrize("imported_again", [False, True])
def test_circles_follow_the_pixels_when_names_are_swapped(put, study, imported_again):
    put("a/Ana.npy", 0), put("a/Bea.npy", 1)
    study.import_images("a", circles=put("c.csv", CIRCLES.format("Ana.npy", 111)))
    put("a/Ana.npy", 1), put("a/Bea.npy", 0)
    if imported_again:
        assert study.import_images("a").new_images == 0
    assert drawn(study) == {"Bea.npy": 111}
    assert owners(study) == {"Ana.npy": "Ana", "Bea.npy": "Bea"}


def test_circles_stay_on_an_edited_picture_and_wait_while_another_takes_its_name(put, study):
    study.import_images(
        put("a/Ana.npy", 0)[0], circles=put("c.csv", CIRCLES.format("Ana.npy", 111))
    )
    np.save("a/Ana.npy", warmer := np.load("a/Ana.npy") + 0.5)
    assert drawn(study) == {"Ana.npy": 111}
    put("a/Ana.npy", 1)
    assert drawn(study) == {}
    np.save("a/Ana.npy", warmer)
    assert drawn(study) == {"Ana.npy": 111}


def test_an_exclusion_follows_her_to_another_name(put, study):
    put("a/Ana/x.npy", 0), put("a/Bea/y.npy", 1)
    study.import_images("a")
    study.exclude("Ana", reason="withdrew")
    shutil.move("a/Ana", "a/Ana Silva")
    study.import_images("a")
    assert [exam.patient for exam in study.exams()] == ["Bea"]
    assert ("Ana Silva", "withdrew") in [(each.patient, each.message) for each in study.check()]


@pytest.mark.parametrize(("in_table", "in_files"), [("{}", "T{:04}"), ("Patient_{}", "{:03}")])
def test_ids_match_by_their_numbers_where_only_one_matching_is_possible(
    put, study, in_table, in_files
):
    for number in (1, 2):
        put(f"a/{in_files.format(number)}/{number}.npy", number)
    rows = "\n".join(f"{in_table.format(n)},{n % 2}" for n in (1, 2))
    study.import_images("a", labels=put("t.csv", f"patient,diagnosis\n{rows}"))
    assert labels(study) == {in_files.format(1): 1, in_files.format(2): 0}


def test_ids_with_several_letters_do_not_match_by_their_numbers(put, study):
    put("a/H1.npy", 0), put("a/S2.npy", 1)
    with pytest.raises(MastothermError, match="diagnoses none"):
        study.import_images("a", labels=put("t.csv", "patient,diagnosis\n1,sick\n2,healthy"))


@pytest.mark.parametrize(("right", "label", "sides"), [("healthy", None, 0), ("sick", 1, 1)])
def test_a_row_for_an_unknown_breast_says_nothing_of_it(put, study, right, label, sides):
    put("a/Ana.npy", 0), put("a/Bea.npy", 1)
    rows = f"Ana,unknown,left\nAna,{right},right\nBea,sick,left"
    study.import_images("a", labels=put("t.csv", f"patient,diagnosis,laterality\n{rows}"))
    diagnosis = study.exams()[0].diagnosis
    assert (diagnosis.label, diagnosis.sides) == (label, {"right": sides})


def test_a_second_clinic_with_dated_visits_is_told_by_its_ages(put, study):
    put("a/P0/2020-01-02/front.npy", 0), put("b/P0/2021-03-04/front.npy", 1)
    study.import_images("a", labels=put("a.csv", "patient,diagnosis,age\nP0,healthy,30"))
    with pytest.raises(MastothermError, match="another diagnosis, age or site for P0"):
        study.import_images("b", labels=put("b.csv", "patient,diagnosis,age\nP0,healthy,70"))
    with pytest.raises(MastothermError, match="it has p0, and the study has P0"):
        study.import_images(put("c/p0/front.npy", 2)[0])


def test_a_copy_does_not_bring_back_a_woman_who_withdrew(put, study):
    put("a/P1/x.npy", 0), put("a/P2/x.npy", 1)
    study.import_images("a")
    study.exclude("P1", reason="withdrew")
    study.import_images(put("a/P9/x.npy", 0)[0])
    shutil.rmtree("a/P1")
    study.import_images("a")
    assert set(study.circles()["image"]) == {"P2/x.npy"}


def test_a_prefix_of_digits_keeps_each_row_with_her_images(put, study):
    put("a/1/x.npy", 0), put("a/11/x.npy", 1)
    study.import_images(
        "a", labels=put("t.csv", "patient,diagnosis\n1,sick\n11,healthy"), prefix="1"
    )
    assert labels(study) == {"11": 1, "111": 0}
