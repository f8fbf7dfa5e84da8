"""What edits do to the study."""

import pytest

from mastotherm import Study
from mastotherm.core.types import Circle, Side, View
from mastotherm.study.store.store import Store
from mastotherm.web.annotation.cards import Change, Rater, RefusedEditError, StaleEditError
from mastotherm.web.annotation.session import AnnotationSession
from tests.conftest import drawn_circles

ANA, BO = Rater(name="Ana"), Rater(name="Bo")
BOTH = {Side.LEFT: Circle(105, 60, 20), Side.RIGHT: Circle(55, 60, 20)}


@pytest.fixture
def frontal(session):
    return next(
        number for number, image in session.images.items() if image.identity.view == "frontal"
    )


def change(session, number, **what):
    return Change(number=number, revision=session.card(number, ANA).revision, **what)


def edit(session, number, rater=ANA, **what):
    return session.edit([change(session, number, **what)], rater)


def drawn(session, number):
    with Store.open(session.folder) as store:
        return drawn_circles(store).get(session.images[number].id)


def test_the_least_confident_come_first_under_numbers_that_tell_nothing(session):
    confidences = [session.card(number, ANA).confidence for number in session.queue(ANA)]
    assert confidences == sorted(confidences)
    labels = [session.images[number].identity.label for number in sorted(session.images)]
    assert 0 < sum(labels[:18]) < 18
    again = AnnotationSession(session.folder).images
    assert [(n, i.id) for n, i in again.items()] == [(n, i.id) for n, i in session.images.items()]


def test_a_corrected_view_drops_the_far_circle_and_survives_an_import(session, frontal, folder):
    edit(session, frontal, circles=BOTH)
    corrected = edit(session, frontal, view=View.RIGHT90)
    Study(folder).import_images(folder / "images")
    identity = AnnotationSession(folder).images[frontal].identity
    assert (identity.view, identity.view_given) == (View.RIGHT90, True)
    assert drawn(session, frontal) == {Side.RIGHT: BOTH[Side.RIGHT]}
    session.undo(corrected, ANA)
    assert drawn(session, frontal) == BOTH


def test_an_image_in_the_wrong_view_comes_first(session, folder):
    side_view = next(
        n for n in reversed(session.images) if session.images[n].identity.view == "left90"
    )
    edit(session, side_view, view=View.RIGHT90)
    assert next(iter(AnnotationSession(folder).images)) == side_view


def test_an_absent_breast_is_proposed_on_none_of_her_images(session, frontal):
    edit(session, frontal, circles=BOTH)
    edit(session, frontal, circles={Side.LEFT: None})
    assert list(drawn(session, frontal)) == [Side.RIGHT]
    assert session.queue(ANA)[frontal] == "lacking"
    (twin,) = session.card(frontal, ANA).frames
    assert [bool(mark.circle) for mark in session.card(twin, ANA).marks.values()] == [False, True]


def test_one_stale_image_refuses_the_whole_edit(session, frontal):
    (twin,) = session.card(frontal, ANA).frames
    changes = [change(session, number, circles=BOTH) for number in (twin, frontal)]
    edit(session, frontal, BO, excluded=True, reason="blurred")
    with pytest.raises(StaleEditError):
        session.edit(changes, ANA)
    assert drawn(session, twin) is None
    assert session.resume(ANA) == (None, [], [])


def test_swapped_sides_are_refused(session, frontal):
    edit(session, frontal, circles=BOTH)
    with pytest.raises(RefusedEditError, match="swapped"):
        edit(session, frontal, circles={Side.LEFT: Circle(30, 60, 20)})


def test_undo_spares_the_work_of_others(session, frontal):
    first = edit(session, frontal, circles=BOTH)
    second = edit(session, frontal, BO, circles={Side.LEFT: Circle(105, 60, 10)})
    (pair,) = session.agreement()
    assert (pair.raters, pair.breasts, pair.dice) == (("Ana", "Bo"), 1, pytest.approx(0.4))
    for refused in (first, second):
        with pytest.raises(StaleEditError):
            session.undo(refused, ANA)
    assert session.undo(second, BO) == [frontal]
    assert (drawn(session, frontal), session.agreement()) == (BOTH, [])


def test_redo_is_for_one_s_own_edit_and_spares_later_work(session, frontal):
    first = edit(session, frontal, view=View.LEFT45)
    session.undo(first, ANA)
    assert session.resume(ANA) == (None, [], [first])
    assert session.describe(first) == f"the view of image {frontal}"
    with pytest.raises(StaleEditError):
        session.undo(first, BO, redo=True)
    later = edit(session, frontal, BO, circles=BOTH)
    with pytest.raises(StaleEditError):
        session.undo(first, ANA, redo=True)
    session.undo(later, BO)
    assert session.undo(first, ANA, redo=True) == [frontal]
    assert session.card(frontal, ANA).view is View.LEFT45


def test_taking_an_exclusion_back_does_not_overrule_the_checks(session, frontal, folder):
    edit(session, frontal, excluded=True, reason="an arm")
    assert AnnotationSession(folder).queue(ANA)[frontal] == "excluded"
    edit(session, frontal, excluded=False)
    with Store.open(folder) as store:
        assert store.journal.decisions() == {}


def test_once_all_are_accepted_they_are_the_study_s_circles_and_nothing_was_retrained(
    session, folder
):
    with Store.open(folder) as store:
        untaught = store.locator()[1].to_bytes()
    for number in session.images:
        marks = session.card(number, ANA).marks
        edit(session, number, circles={side: mark.circle for side, mark in marks.items()})
    assert set(Study(folder).circles()["source"]) == {"drawn"}
    with Store.open(folder) as store:
        assert store.locator()[1].to_bytes() == untaught


def test_importing_an_old_file_again_keeps_later_corrections(session, frontal, folder, tmp_path):
    edit(session, frontal, circles=BOTH)
    (study := Study(folder)).circles().filter(source="drawn").write_csv(tmp_path / "old.csv")
    corrected = {Side.LEFT: Circle(110, 65, 22)}
    edit(session, frontal, circles=corrected)
    study.import_images(session.images[frontal].root.path, circles=tmp_path / "old.csv")
    assert drawn(session, frontal) == {**BOTH, **corrected}
