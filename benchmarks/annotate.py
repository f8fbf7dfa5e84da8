"""How long the marking app takes from a key to the next image: ``python -m benchmarks.annotate``.

The study has 6,000 images of 640 × 480 temperatures as text, and half of them are marked. They are
links to a few synthetic files, which the server cannot tell: it reads and parses each one anew.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

import mastotherm
from mastotherm.regions.refinement import StudyLocator
from mastotherm.study.store.store import Store
from mastotherm.synthetic import SyntheticCohort

IMAGES = 6000
MOVES = 40

# From the key to the frame after the one that shows another image.
_TIME_A_KEY = """(key) => new Promise((resolve) => {
    const stage = document.getElementById("stage");
    const [before, started] = [stage.dataset.number, performance.now()];
    const observer = new MutationObserver(() => {
        if (stage.dataset.number === before) return;
        observer.disconnect();
        requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - started)));
    });
    observer.observe(stage, { attributes: true });
    document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
})"""


@contextmanager
def serving(
    path: Path, *options: str, command: str = "annotate"
) -> Iterator[tuple[subprocess.Popen[str], str]]:
    """The command in a process of its own, and the address that it printed."""
    words = [sys.executable, "-m", "mastotherm", command, str(path), "--no-browser", *options]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            address = server.stdout.readline().strip()
            assert address, "the server did not start"
            yield server, address
        finally:
            server.kill()


def large_study(folder: Path, images: int, shape: tuple[int, int] = (480, 640)) -> Path:
    mastotherm.write_cohort(SyntheticCohort(patients=2, shape=shape), folder, marked=2)
    study = mastotherm.Study(folder / "study")
    study.import_images(
        folder / "images", labels=folder / "diagnoses.csv", circles=folder / "circles.csv"
    )
    with Store.open(study.folder) as store, store.transaction():
        few, records = store.images(), store.patients()
        originals = {f"{number}.txt": few[number % len(few)] for number in range(images - len(few))}
        for number, (name, image) in enumerate(originals.items()):
            os.link(image.path, image.root.path / name)
            identity = replace(image.identity, patient=f"{image.identity.patient}-{number // 14}")
            store.put_file(image.root, name, identity, [image.scan])
            records[identity.patient] = records[image.identity.patient]
        store.put_patients(records)
        for image in store.images()[: images // 2]:
            if original := originals.get(image.file):
                for side, region in original.regions.items():
                    store.journal.draw(image.id, side, region.circle)
    study.exams()  # the links are new files to the study, which compares them once
    with Store.open(study.folder) as store:  # the shipped locator, so that none is taught here
        store.put_locator(store.locator()[0], StudyLocator.fit([]))
    return study.folder


def time_moves(page: Any, key: str, *, pause: float, moves: int = MOVES) -> list[float]:
    """Milliseconds for each move, after looking at each image for ``pause`` seconds."""
    times = []
    for _ in range(moves):
        time.sleep(pause)
        times.append(page.evaluate(_TIME_A_KEY, key))
    return times


def main() -> None:
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or sys.exit("chromium is not on PATH.")
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        study = large_study(Path(folder), IMAGES)
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        started = time.perf_counter()
        with serving(study) as (_, address):
            page.goto(address)
            page.wait_for_selector("#stage[data-number]")
            print(f"From the command to the first image: {time.perf_counter() - started:.1f} s")
            print(f"{'ms':44}{'median':>8}{'95 %':>8}")
            for name, key, pause in (
                ("next image, after a look of 0.3 s", "ArrowRight", 0.3),
                ("next image, without a pause", "ArrowRight", 0),
                ("accept, commit and next, after a look", "Enter", 0.3),
                ("accept, commit and next, without a pause", "Enter", 0),
            ):
                median, high = np.percentile(time_moves(page, key, pause=pause), (50, 95))
                print(f"{name:44}{median:8.0f}{high:8.0f}")


if __name__ == "__main__":
    main()
