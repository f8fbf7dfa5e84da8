"""How long the scoring page's requests take: ``python -m benchmarks.scoring_page``.

The patient is synthetic, with 20 frontal frames and four side views of 640 × 480 temperatures as
text. The page is timed with a model and without one. The first round also starts the libraries.
"""

import json
import tempfile
import time
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import urlencode, urlsplit
from urllib.request import ProxyHandler, Request, build_opener

import numpy as np

import mastotherm
from benchmarks.annotate import serving
from mastotherm.synthetic import SyntheticCohort

FRAMES = 20
ROUNDS = 5


def time_requests(address: str, files: Sequence[Path]) -> dict[str, float]:
    """Milliseconds for each step of one patient, as the page asks for it."""
    server, opener = urlsplit(address), build_opener(ProxyHandler({}))
    times: dict[str, float] = defaultdict(float)

    def ask(step: str, method: str, path: str, body: Any = None) -> bytes:
        headers = {"Authorization": f"Bearer {server.fragment}"}
        if isinstance(body, dict):
            body, headers["Content-Type"] = json.dumps(body).encode(), "application/json"
        url, started = f"http://{server.netloc}/api/sessions{path}", time.perf_counter()
        with opener.open(Request(url, body, headers, method=method)) as response:
            answer: bytes = response.read()
        times[step] += 1000 * (time.perf_counter() - started)
        return answer

    uploading = f"upload {len(files)} files"
    hers = "/" + json.loads(ask(uploading, "POST", ""))
    for file in files:
        ask(uploading, "PUT", f"{hers}/files?{urlencode({'name': file.name})}", file.read_bytes())
    card = json.loads(ask("first circles", "GET", hers))["cards"][0]
    image = f"{hers}/images/{card['number']}"
    ask("pixels of one image", "GET", f"{image}/pixels")
    ask("first report", "GET", f"{hers}/report")
    circle = card["marks"]["right"]["circle"]
    for step, path, body in (
        ("move a circle", f"{image}/circles", {"right": {**circle, "x": circle["x"] + 5}}),
        ("type an ID", f"{hers}/patient", {"patient": "Ana"}),
    ):
        ask(step, "PUT", path, body)
        ask(step, "GET", hers)
        ask(f"{step}: the new report", "GET", f"{hers}/report")
    ask("next patient", "DELETE", hers)
    return times


def trained_model(folder: Path) -> Path:
    mastotherm.write_cohort(SyntheticCohort(patients=24, frontal_frames=1), folder, marked=0)
    study = mastotherm.Study(folder / "study")
    study.import_images(folder / "images", labels=folder / "diagnoses.csv")
    study.train(folds=4, repeats=1).save(path := folder / "page.model")
    return path


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        model = trained_model(folder / "cohort")
        patient = SyntheticCohort(patients=1, frontal_frames=FRAMES, shape=(480, 640), seed=1)
        mastotherm.write_cohort(patient, folder / "patient", marked=0)
        files = sorted(folder.glob("patient/images/*/*"))
        for title, argument in (("with a model", model), ("without a model", "--no-browser")):
            with serving(Path(argument), command="score") as (server, address):
                first, *later = (time_requests(address, files) for _ in range(1 + ROUNDS))
                server.terminate()
            print(f"{'ms, ' + title:36}{'first':>8}{'median':>8}")
            for step, taken in first.items():
                print(f"{step:36}{taken:8.0f}{np.median([each[step] for each in later]):8.0f}")


if __name__ == "__main__":
    main()
