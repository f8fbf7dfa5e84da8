"""Results on disk: each under ``runs/``, and the latest of its kind also in a folder of its own."""

import shutil
from pathlib import Path

from mastotherm.io import files
from mastotherm.io.outputs import KEPT, Outputs, encoded, publish

RUNS, RESULTS, COMPARISON = "runs", "results", "comparison"


def save_run(folder: Path, outputs: Outputs, *, latest: str | None) -> None:
    """Write a new run, and make it the content of the folder ``latest`` if one is named."""
    contents, runs = dict(encoded(outputs)), folder / RUNS
    with files.locked(runs):
        if (draft := runs / ".draft").exists():
            shutil.rmtree(draft)
        try:
            files.write_together({draft / name: contents[name] for name in contents})
        except BaseException:
            shutil.rmtree(draft, ignore_errors=True)
            raise
        last = max((int(run.name) for run in runs.iterdir() if run.name.isdecimal()), default=0)
        try:
            if latest:
                ledger = folder / f".{latest}.json"
                publish(folder / latest, contents, ledger=ledger, kept=folder / KEPT)
        except PermissionError as error:
            error.strerror = f"{error.strerror}. Is it open? The run is kept under {runs}"
            draft.rename(runs / f"{last + 1:04}")
            raise
        draft.rename(runs / f"{last + 1:04}")


def has_run(folder: Path, name: str, content: str) -> bool:
    """Tell whether an earlier run has this very file."""
    earlier = folder.glob(f"{RUNS}/[0-9]*/{name}")
    return any(path.read_bytes() == content.encode() for path in earlier)
