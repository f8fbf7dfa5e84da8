"""What the scoring routes answer, against `predict` on the same files."""

import io
import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tifffile

from mastotherm.web.scoring.routes import MAX_SESSIONS
from mastotherm.web.scoring.session import MAX_FILES
from mastotherm.web.scoring.uploads import owners_of
from tests.conftest import run
from tests.web.client import Client
from tests.web.conftest import scoring


@pytest.fixture
def client(scorer):
    client = Client(scorer[0])
    yield client
    client.ask("DELETE")


def npy(values):
    np.save(file := io.BytesIO(), values)
    return file.getvalue()


def kept(temporary):
    return {path.name for path in temporary.glob("mastotherm-*/*")}


def test_untouched_adjusted_and_reset_circles_give_what_predict_gives(client, files_of, predicted):
    files = files_of(2)
    first = client.upload(reversed(files))["cards"][0]
    untouched = predicted(files[0].parent)
    assert client.result() == untouched

    circles = f"/images/{first['number']}/circles"
    moved = {**first["marks"]["right"]["circle"], "radius": 15.25}
    client.ask("PUT", circles, {"right": moved})
    adjusted = predicted(files[0].parent, (files[0].name, "right", *moved.values()))
    assert client.result() == adjusted
    assert adjusted[0] != untouched[0]

    for senseless in ({**moved, "radius": 1}, {**moved, "x": float("nan")}, {"x": 3}):
        client.ask("PUT", circles, {"left": senseless}, status=422)
    assert client.result() == adjusted
    client.ask("PUT", circles, {"left": None, "right": None})
    assert client.result() == untouched


def test_any_names_make_one_visit_and_views_come_from_the_pixels(client, files_of, predicted):
    files = files_of(3)
    for number, path in enumerate(files):
        client.put(f"IR_{number}.csv", path.read_bytes())
    client.ask("PUT", "/patient", {"patient": " Ana  <b> "})
    summary = client.ask("GET")
    assert (summary["patient"], summary["doubts"]) == ("Ana <b>", {})
    assert summary["probability"] == predicted(files[0].parent)[0]
    assert "Ana &lt;b&gt;" in client.ask("GET", "/report")


def test_a_misnamed_view_is_corrected(client, files_of):
    client.put("ana_right90.txt", files_of(1)[0].read_bytes())
    assert "looks like frontal" in client.ask("GET")["cards"][0]["refusal"]
    client.ask("PUT", "/images/1/view", {"view": "frontal"})
    (card,) = client.ask("GET")["cards"]
    assert (card["refusal"], list(card["marks"])) == (None, ["left", "right"])


def test_what_cannot_be_scored_says_why(client, files_of, scorer):
    values = np.loadtxt(files_of(1)[0])
    random = np.random.default_rng(0)
    bad = {
        "cut off": npy(values)[:999],
        "--unit kelvin": npy(values + 273),
        "torso": npy(random.uniform(25, 35, values.shape)),
        "unlike": npy(values + random.normal(0, 0.5, values.shape)),
        "empty": b"",
    }
    for number, content in enumerate(bad.values()):
        client.put(f"{number}.npy", content)
    assert "no image" in client.put("notes.txt", b"She was late.", status=422)["detail"]
    summary = client.ask("GET")
    for words, card in zip(bad, summary["cards"], strict=True):
        assert words in card["refusal"]
    assert (summary["probability"], len(kept(scorer[1]))) == (None, len(bad))
    said = str([summary, client.result(), client.ask("GET", "/images/1/pixels", status=422)])
    assert str(scorer[1]) not in said


def test_a_file_goes_with_its_last_frame(client, files_of, scorer):
    frames = np.array([np.loadtxt(path) for path in files_of(1)[:2]], np.float32)
    tifffile.imwrite(file := io.BytesIO(), frames)
    client.put("ana.tif", file.getvalue())
    assert [card["name"] for card in client.ask("GET")["cards"]] == ["ana.tif#1", "ana.tif#2"]
    client.ask("DELETE", "/images/1")
    assert client.ask("GET")["probability"] is not None
    client.ask("DELETE", "/images/2")
    assert (client.ask("GET")["cards"], kept(scorer[1])) == ([], set())


def test_names_are_only_text(client, files_of, scorer, tmp_path):
    names = ["../up.txt", f"{tmp_path}/a.txt", "..\\b.txt", "<script>", "=1+1", "José", "José"]
    names += ["..", "study.sqlite", "a\0b", "T1.1.9.S.2020-13-45.00.txt"]
    for name in names:
        client.put(name, files_of(1)[0].read_bytes())
    client.ask("POST", "/vouch")
    cards = {card["name"]: card for card in client.ask("GET")["cards"]}
    assert cards.keys() == {*names, "José (2)", "a b"} - {"a\0b"}
    assert sum(not card["refusal"] for card in cards.values()) == 1
    assert "copy of" in cards["José (2)"]["refusal"]
    assert "<script" not in client.ask("GET", "/report")
    assert kept(scorer[1]) == {str(n + 1) for n in range(len(names) - 1)} | {"11.npy"}
    (folder,) = scorer[1].glob("mastotherm-*")
    assert folder.stat().st_mode & 0o077 == 0
    assert [*tmp_path.iterdir(), *scorer[1].glob("*.txt")] == []


@pytest.mark.parametrize(
    ("names", "owners"),
    [
        ("T1.1.1.S.2012-10-08.00.txt T1.2.4.S.2013-01-02.00.txt T1_left90.jpg", "T1"),
        ("ana_frontal.csv bea_left45.csv", "ana bea"),
        ("ana/1.jpg ana/frontal/2.jpg bea/1.jpg", "ana bea"),
        ("clinic/ana/1.jpg clinic/bea/1.jpg", "ana bea"),
        ("IR_0412.jpg IR_0413.jpg frontal.csv frontal_b.csv left45_frame2.csv 2_left90.csv", ""),
    ],
)
def test_whose_a_name_clearly_is(names, owners):
    assert owners_of(names.split(), None) == owners.split()


def test_two_women_are_not_blended_unasked(client, files_of):
    summary = client.upload([files_of(1)[0], files_of(2)[0]])
    assert summary["doubts"]["names"] == ["synthetic-001", "synthetic-002"]
    assert summary["probability"] is None
    client.ask("GET", "/report", status=422)
    client.ask("POST", "/vouch")
    assert client.result()[0] is not None
    assert len(client.upload(files_of(3)[:1])["doubts"]["names"]) == 3
    client.ask("DELETE", "/images/3")
    assert client.ask("GET")["doubts"] == {}


def test_days_that_disagree_are_asked_about_and_become_visits(client, files_of):
    days = ["2020-01-02", "2021-03-04"]
    for day, path in zip(days, files_of(1), strict=False):
        client.put(f"T1.1.1.S.{day}.00.txt", path.read_bytes())
    assert client.ask("GET")["doubts"] == {"dates": days}
    client.ask("POST", "/vouch")
    assert [card["visit"] for card in client.ask("GET")["cards"]] == days


def test_bodies_are_compared_across_visits_that_name_nobody(client, files_of):
    names = ["IR_2020-01-02.txt", "IR_2021-03-04.txt"]
    for name, number in zip(names, (1, 2), strict=True):
        client.put(name, files_of(number)[0].read_bytes())
    assert client.ask("GET")["doubts"]["bodies"] == names


def test_bodies_that_the_model_declines_are_compared_too(client, files_of):
    random = np.random.default_rng(0)
    for number in (1, 2):
        values = np.loadtxt(files_of(number)[0])
        client.put(f"IR_{number}.npy", npy(values + random.normal(0, 0.5, values.shape)))
    summary = client.ask("GET")
    assert all("unlike" in card["refusal"] for card in summary["cards"])
    assert summary["doubts"] == {"bodies": ["IR_1.npy", "IR_2.npy"]}


def test_limits_are_refused_without_waiting_for_the_body(client):
    huge = client.put("a.npy", None, status=422, **{"Content-Length": str(2**40)})
    assert "limit is 512 MB" in huge["detail"]
    client.put("a.npy", None, status=411, **{"Transfer-Encoding": "chunked"})
    for _ in range(MAX_FILES):
        client.put("a.npy", b"")
    one_more = client.put("a.npy", None, status=422, **{"Content-Length": "9"})
    assert f"{MAX_FILES} files" in one_more["detail"]


def test_only_this_launch_s_page_is_answered(client):
    for header in ({"Authorization": ""}, {"Origin": "null"}, {"Host": "elsewhere.invalid"}):
        client.put("a.npy", b"", status=403, **header)
        client.ask("GET", "/report", status=403, **header)


def test_pages_at_once_keep_their_patients_apart(scorer, files_of, predicted):
    def score(number):
        client = Client(scorer[0])
        client.upload(files_of(number))
        result = client.result()
        client.ask("DELETE")
        client.ask("GET", status=404)
        return result

    with ThreadPoolExecutor() as pool:
        results = list(pool.map(score, (1, 2)))
    assert results == [predicted(files_of(number)[0].parent) for number in (1, 2)]
    assert kept(scorer[1]) == set()


@pytest.fixture
def heeding_hangups():
    """Under nohup, the server would inherit the order to ignore them."""
    before = signal.signal(signal.SIGHUP, signal.SIG_DFL)
    yield
    signal.signal(signal.SIGHUP, before)


@pytest.mark.usefixtures("heeding_hangups")
@pytest.mark.parametrize("stop", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_reading_options_apply_and_nothing_is_left_behind(model_file, files_of, tmp_path, stop):
    options = "--unit", "kelvin", "--pattern", "{view}-of-{patient}"
    with scoring(model_file, tmp_path, *options) as (server, address):
        oldest, *_, client = (Client(address) for _ in range(MAX_SESSIONS + 1))
        oldest.ask("GET", status=404)
        client.put("1-of-Ana.npy", npy(np.loadtxt(files_of(1)[0]) + 273.15))
        summary = client.ask("GET")
        assert (summary["patient"], summary["cards"][0]["refusal"]) == ("Ana", None)
        assert len(list(tmp_path.glob("mastotherm-*"))) == MAX_SESSIONS
        server.send_signal(getattr(signal, stop))
        server.wait()
    assert list(tmp_path.glob("mastotherm-*")) == []


def test_a_file_that_is_no_model_is_explained(files_of):
    assert "not a mastotherm model" in run("score", files_of(1)[0], status=1).stderr


@pytest.mark.parametrize(
    "names",
    [
        ("ana.txt", "bea.txt"),
        ("tuesday/ana-front.txt", "tuesday/bea-front.txt"),
        ("x/W1.txt", "x/W3.txt"),
    ],
)
def test_the_page_asks_wherever_predict_would_find_two_women_or_ask(client, files_of, names):
    for name, number in zip(names, (1, 2), strict=True):
        client.put(name, files_of(number)[0].read_bytes())
    summary = client.ask("GET")
    assert (len(summary["doubts"]["names"]), summary["probability"]) == (2, None)
