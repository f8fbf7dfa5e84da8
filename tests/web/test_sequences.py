"""A sequence is one item on both pages."""

import shutil
from dataclasses import replace

import pytest

import mastotherm
from mastotherm.core.types import Circle, Side, View
from mastotherm.pipeline.scanning import read_image
from mastotherm.study.loading import current_exams
from mastotherm.study.store.store import Store
from mastotherm.synthetic import SyntheticCohort
from mastotherm.web.annotation.cards import Change, Rater
from mastotherm.web.annotation.session import AnnotationSession
from tests.conftest import drawn_circles
from tests.web.client import Client
from tests.web.conftest import scoring

FRAMES = 12
COHORT = SyntheticCohort(patients=2, frontal_frames=1, sequence_frames=FRAMES, shape=(120, 160))
ANA = Rater(name="Ana")
RIGHT, LEFT = Circle(50, 60, 20), Circle(108, 60, 20)


@pytest.fixture(scope="module")
def unmarked_study(tmp_path_factory):
    """Two patients, each with a sequence and five static images."""
    folder = tmp_path_factory.mktemp("sequences")
    mastotherm.write_cohort(COHORT, folder, marked=0, jobs=1)
    mastotherm.Study(folder, jobs=1).import_images(folder / "images")
    return folder


def sequences_of(session):
    return [number for number in session.images if len(session.frames(number)) > 1]


def edit(session, number, **change):
    revision = session.card(number, ANA).revision
    return session.edit([Change(number=number, revision=revision, **change)], ANA)


def in_force(session, number):
    """Each frame as the study has it, with the circles that hold for it."""
    with Store.open(session.folder) as store:
        exams = current_exams(store, 1)
    by_id = {i.id: (i, exam.regions_of(i)) for exam in exams for i in exam.images}
    frames = (by_id[frame.id] for frame in session.frames(number))
    return [(image, {side: own.circle for side, own in said.items()}) for image, said in frames]


def test_a_sequence_is_played_marked_and_excluded_as_one_item(tab):
    def moment(frame):
        words = f"Frame {frame} of {FRAMES}, about {15 * (frame - 1)} s"
        tab.page.wait_for_selector(f"#moment:text-is('{words}')")
        return tab.page.input_value("#low"), tab.page.input_value("#high"), tab.shown("left")

    assert tab.text("#done") == "0 of 12 images marked"
    tab.press("g")
    assert (len(tab.tiles()), tab.text("#tiles").count(f"{FRAMES} frames")) == (12, 2)
    number = sequences_of(tab.session)[0]
    tab.page.dblclick(f".tile[data-number='{number}']")
    tab.settle()
    frames, looks = tab.session.frames(number), moment(FRAMES)
    tab.press(",", ",", ".")
    assert moment(FRAMES - 1) == looks
    tab.page.locator("#frame").click(position={"x": 2, "y": 16})
    assert moment(1) == looks
    tab.page.mouse.move(*tab.on_screen(110, 55))
    assert tab.text("#reading") == f"{read_image(frames[0]).values[55, 110]:.2f} °C"
    tab.press("Space")
    tab.page.wait_for_function("() => document.getElementById('frame').valueAsNumber > 1")
    tab.click("#play")
    assert tab.text("#play-label") == "Play"

    tab.press("Enter")
    assert tab.text("#done") == "1 of 12 images marked"
    assert [len(circles) for _, circles in in_force(tab.session, number)] == [2] * FRAMES
    assert AnnotationSession(tab.session.folder, 1).images[number].id == frames[-1].id
    tab.press("u", "x")
    tab.page.fill("#reason", "Blurred")
    tab.press("Enter")
    assert all(image.decision.excluded for image, _ in in_force(tab.session, number))
    tab.press("u")
    assert tab.text("#notice").startswith(f"Undone: the exclusion of image {number}.")
    assert not any(image.decision for image, _ in in_force(tab.session, number))


def test_a_view_concerns_all_frames_also_after_a_restart(session):
    number = sequences_of(session)[0]
    turned = edit(session, number, view=View.LEFT45)
    assert {image.view for image, _ in in_force(session, number)} == {View.LEFT45}
    restarted = AnnotationSession(session.folder, 1)
    assert restarted.images.keys() == session.images.keys()
    assert restarted.undo(turned, ANA) == [number]
    assert {image.view for image, _ in in_force(session, number)} == {View.FRONTAL}


def test_frames_that_were_marked_one_by_one_lose_nothing(session):
    number = sequences_of(session)[0]
    frames, own = session.frames(number), replace(LEFT, radius=17)
    with Store.open(session.folder) as store, store.transaction():
        store.journal.draw(frames[1].id, Side.LEFT, own)
        store.journal.draw(frames[4].id, Side.LEFT, LEFT)
        store.journal.draw(frames[4].id, Side.RIGHT, RIGHT)
        before = drawn_circles(store)
    session = AnnotationSession(session.folder, 1)
    card = session.card(number, ANA)
    assert (card.sequence.reference, card.marks[Side.LEFT].circle) == (4, LEFT)
    assert card.status == "open"  # the second frame lacks a circle

    moved = replace(LEFT, x=105)
    change = edit(session, number, circles={Side.LEFT: moved})
    expected = [{Side.RIGHT: RIGHT, Side.LEFT: own if n == 1 else moved} for n in range(FRAMES)]
    assert [circles for _, circles in in_force(session, number)] == expected
    assert session.queue(ANA)[number] == "drawn"
    session.undo(change, ANA)
    with Store.open(session.folder) as store:
        assert drawn_circles(store) == before


@pytest.fixture
def dropped(session, tmp_path):
    """For each patient, her sequence under DMR-IR names whose numbers have no leading zero."""
    folders = [tmp_path / name for name in ("PAC_1", "PAC_2")]
    for folder, number in zip(folders, sequences_of(session), strict=True):
        folder.mkdir()
        for n, frame in enumerate(session.frames(number)):
            shutil.copy(frame.path, folder / f"{folder.name}_DN{n}{frame.path.suffix}")
    return [sorted(folder.iterdir()) for folder in folders]


def check_one_card(client, dropped, predict):
    summary = client.upload(dropped[0])
    (card,) = summary["cards"]
    assert (card["frames"], card["refusal"], summary["doubts"]) == (FRAMES, None, {})
    assert card["name"].startswith(f"PAC_1_DN{FRAMES - 1}.")
    assert "--interval" not in client.ask("GET", "/report")
    assert summary["probability"] == predict(dropped[0][0].parent)

    both = client.upload(dropped[1])
    assert ([c["frames"] for c in both["cards"]], len(both["doubts"]["names"])) == ([FRAMES] * 2, 2)
    client.ask("DELETE", f"/images/{both['cards'][1]['number']}")
    assert client.ask("GET") == summary

    moved = {**card["marks"]["right"]["circle"], "radius": 17.25}
    client.ask("PUT", f"/images/{card['number']}/circles", {"right": moved})
    drawn = (card["name"], "right", *moved.values())
    assert client.ask("GET")["probability"] == predict(dropped[0][0].parent, drawn)
    client.ask("DELETE", f"/images/{card['number']}")
    assert client.ask("GET")["cards"] == []


def test_a_dropped_sequence_is_one_card_with_the_score_of_predict(scorer, dropped, predicted):
    client = Client(scorer[0])
    check_one_card(client, dropped, lambda *inputs: predicted(*inputs)[0])
    client.ask("DELETE")


@pytest.mark.slow
def test_it_is_one_card_without_a_model(dropped, tmp_path):
    with scoring("--no-browser", tmp_path) as (_, address):
        check_one_card(Client(address), dropped, lambda *_: None)


class TestWithAModelOfSequences:
    @pytest.fixture
    def model_file(self, tmp_path):
        folder = tmp_path / "training"
        cohort = replace(COHORT, patients=16, seed=1)
        mastotherm.write_cohort(cohort, folder, marked=0, jobs=1)
        study = mastotherm.Study(folder, jobs=1)
        study.import_images(folder / "images", labels=folder / "diagnoses.csv")
        model = study.train("logistic:dynamic", folds=2, repeats=1)
        model.save(path := tmp_path / "dynamic.model")
        return path

    @pytest.mark.slow
    def test_it_is_one_card(self, model_file, dropped, predicted, tmp_path):
        with scoring(model_file, tmp_path) as (_, address):
            check_one_card(Client(address), dropped, lambda *inputs: predicted(*inputs)[0])
