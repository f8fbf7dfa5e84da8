"""What edits do to the study."""

import pytest

from mastotherm import Study
from mastotherm.study.annotating import Desk
from mastotherm.study.cards import Change, Rater, RefusedEditError, StaleEditError
from mastotherm.study.store import Store
from mastotherm.thermogram import Circle, Side, View

ANA, BO = Rater(name="Ana"), Rater(name="Bo")
BOTH = {Side.LEFT: Circle(105, 60, 20), Side.RIGHT: Circle(55, 60, 20)}


@pytest.fixture
def frontal(desk):
    return next(number for number, image in desk.images.items() if image.identity.view == "frontal")


def change(desk, number, **what):
    return Change(number=number, revision=desk.card(number, ANA).revision, **what)


def edit(desk, number, rater=ANA, **what):
    return desk.edit([change(desk, number, **what)], rater)


def drawn(desk, number):
    with Store.open(desk.folder) as store:
        return store.drawn_circles().get(desk.images[number].id)


def test_the_least_confident_come_first_under_numbers_that_tell_nothing(desk):
    confidences = [desk.card(number, ANA).confidence for number in desk.queue(ANA)]
    assert confidences == sorted(confidences)
    labels = [desk.images[number].identity.label for number in sorted(desk.images)]
    assert 0 < sum(labels[:18]) < 18
    assert list(Desk(desk.folder).images.items()) == list(desk.images.items())


def test_a_corrected_view_drops_the_far_circle_and_survives_an_import(desk, frontal, folder):
    edit(desk, frontal, circles=BOTH)
    corrected = edit(desk, frontal, view=View.RIGHT90)
    Study(folder).import_images(folder / "images")
    identity = Desk(folder).images[frontal].identity
    assert (identity.view, identity.view_given) == (View.RIGHT90, True)
    assert drawn(desk, frontal) == {Side.RIGHT: BOTH[Side.RIGHT]}
    desk.undo(corrected, ANA)
    assert drawn(desk, frontal) == BOTH


def test_an_image_in_the_wrong_view_comes_first(desk, folder):
    side_view = next(n for n in reversed(desk.images) if desk.images[n].identity.view == "left90")
    edit(desk, side_view, view=View.RIGHT90)
    assert next(iter(Desk(folder).images)) == side_view


def test_an_absent_breast_leaves_the_image_not_fully_drawn(desk, frontal):
    edit(desk, frontal, circles=BOTH)
    edit(desk, frontal, circles={Side.LEFT: None})
    assert list(drawn(desk, frontal)) == [Side.RIGHT]
    assert desk.queue(ANA)[frontal] == "lacking"


def test_one_stale_image_refuses_the_whole_edit(desk, frontal):
    (twin,) = desk.card(frontal, ANA).frames
    changes = [change(desk, number, circles=BOTH) for number in (twin, frontal)]
    edit(desk, frontal, BO, excluded=True, reason="blurred")
    with pytest.raises(StaleEditError):
        desk.edit(changes, ANA)
    assert drawn(desk, twin) is None
    assert desk.resume(ANA) == (None, [])


def test_swapped_sides_are_refused(desk, frontal):
    edit(desk, frontal, circles=BOTH)
    with pytest.raises(RefusedEditError, match="swapped"):
        edit(desk, frontal, circles={Side.LEFT: Circle(30, 60, 20)})


def test_undo_spares_the_work_of_others(desk, frontal):
    first = edit(desk, frontal, circles=BOTH)
    second = edit(desk, frontal, BO, circles={Side.LEFT: Circle(105, 60, 10)})
    (pair,) = desk.agreement()
    assert (pair.raters, pair.breasts, pair.dice) == (("Ana", "Bo"), 1, pytest.approx(0.4))
    for refused in (first, second):
        with pytest.raises(StaleEditError):
            desk.undo(refused, ANA)
    assert desk.undo(second, BO) == [frontal]
    assert (drawn(desk, frontal), desk.agreement()) == (BOTH, [])


def test_taking_an_exclusion_back_does_not_overrule_the_checks(desk, frontal, folder):
    edit(desk, frontal, excluded=True, reason="an arm")
    assert Desk(folder).queue(ANA)[frontal] == "excluded"
    edit(desk, frontal, excluded=False)
    with Store.open(folder) as store:
        assert store.decisions() == {}


def test_once_all_are_accepted_they_are_the_study_s_circles_and_nothing_was_retrained(desk, folder):
    with Store.open(folder) as store:
        untaught = store.locator()[1].to_bytes()
    for number in desk.images:
        marks = desk.card(number, ANA).marks
        edit(desk, number, circles={side: mark.circle for side, mark in marks.items()})
    assert set(Study(folder).circles()["source"]) == {"drawn"}
    with Store.open(folder) as store:
        assert store.locator()[1].to_bytes() == untaught


def test_importing_an_old_file_again_keeps_later_corrections(desk, frontal, folder, tmp_path):
    edit(desk, frontal, circles=BOTH)
    (study := Study(folder)).circles().filter(source="drawn").write_csv(tmp_path / "old.csv")
    corrected = {Side.LEFT: Circle(110, 65, 22)}
    edit(desk, frontal, circles=corrected)
    study.import_images(desk.images[frontal].root.path, circles=tmp_path / "old.csv")
    assert drawn(desk, frontal) == {**BOTH, **corrected}
