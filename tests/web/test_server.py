"""What the server answers, and to whom."""

import json
import shutil
from http.client import HTTPConnection
from urllib.parse import urlsplit

import numpy as np
import pytest

from benchmarks.annotate import serving
from mastotherm import Study
from mastotherm.pipeline.scanning import read_image
from mastotherm.web.annotation.session import AnnotationSession
from tests.conftest import run


@pytest.fixture(scope="module")
def served(unmarked_study, tmp_path_factory):
    folder = shutil.copytree(unmarked_study, tmp_path_factory.mktemp("served") / "study")
    session = AnnotationSession(folder, jobs=1)
    Study(folder).exclude(session.images[1].name, reason="sick, by biopsy")
    with serving(folder) as (_, address):
        yield session, urlsplit(address)


@pytest.fixture
def ask(served):
    _, address = served

    def ask(path, body=None, **headers):
        connection = HTTPConnection(address.netloc)
        known = {"Authorization": f"Bearer {address.fragment}", "Content-Type": "application/json"}
        method, body = ("GET", None) if body is None else ("POST", json.dumps(body))
        connection.request(method, path, body, known | headers)
        response = connection.getresponse()
        answer = response.status, response.read(), str(response.headers)
        connection.close()
        return answer

    return ask


def test_only_this_launch_s_page_is_answered(served, ask):
    _, address = served
    assert address.hostname == "127.0.0.1"
    assert ask("/api/study", Origin=f"http://{address.netloc}")[0] == 200
    assert ask("/api/study", Host="localhost:8000")[0] == 200
    for header in (
        {"Authorization": ""},
        {"Authorization": "Bearer é"},
        {"Host": f"elsewhere.invalid:{address.port}"},
        {"Origin": "http://elsewhere.invalid"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ):
        assert ask("/api/images/2/pixels", **header)[0] == 403, header
        assert ask("/api/learning", [], **header)[0] == 403, header
    assert "default-src 'self'" in ask("/")[2]


def test_images_go_by_number_only(served, ask):
    session, _ = served
    values = np.frombuffer(ask("/api/images/2/pixels")[1], "<f4")
    assert (values == read_image(session.images[2]).values.ravel()).all()
    for path in ("/api/images/0", "/api/images/2/pixels?layer=x", "/study.sqlite", "/../app.py"):
        assert ask(path)[0] == 404, path
    assert ask(f"/images/{session.images[2].name}")[0] == 404


def test_no_answer_tells_a_diagnosis_a_path_or_a_date(served, ask):
    session, _ = served
    session.images[3].path.write_text("cut off", "utf-8")
    unreadable = ask("/api/images/3/pixels")
    assert unreadable[0] == 503
    paths = ["/api/study", "/api/agreement", *(f"/api/images/{n}" for n in session.images)]
    answers = [ask(path) for path in paths]
    assert {status for status, _, _ in answers} == {200}
    said = str([*answers, unreadable, ask("/api/images/2/pixels")[2]])
    for telling in ("sick", "healthy", "secret", "2024-", ".txt", str(session.folder)):
        assert telling not in said


@pytest.mark.parametrize(
    "change",
    [
        {"circles": {"left": {"x": float("nan"), "y": 60, "radius": 20}}, "view": "frontal"},
        {"circles": {"left": {"x": 100, "y": 60, "radius": 1}}, "view": "frontal"},
        {"circles": {"left": {"x": 100, "y": 60}}},
        {"circles": {"middle": None}},
        {"circles": {"right": None}, "view": "left90"},
        {"view": "behind"},
        {"excluded": True, "reason": " "},
    ],
)
def test_a_senseless_edit_is_refused_and_changes_nothing(ask, change):
    before = ask("/api/images/2")[1]
    change = {"number": 2, "revision": json.loads(before)["revision"], **change}
    assert ask("/api/edits", [change])[0] == 422
    assert ask("/api/images/2")[1] == before


def test_a_taken_port_is_explained(served):
    session, address = served
    refused = run("annotate", session.folder, "--no-browser", "--port", address.port, status=1)
    assert "cannot listen" in refused.stderr
