"""Results on disk: each under ``runs/``, and the latest of its kind also in a folder of its own."""

import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path

import polars as pl

from mastotherm import files
from mastotherm.tables import write_table

RUNS, RESULTS, COMPARISON = "runs", "results", "comparison"

#: By path within the run's folder.
Outputs = Mapping[str, str | pl.DataFrame]


def save_run(folder: Path, outputs: Outputs, *, latest: str) -> None:
    runs = folder / RUNS
    runs.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=runs) as scratch:
        draft = Path(scratch, "run")
        for name, content in outputs.items():
            if isinstance(content, str):
                files.write(draft / name, content)
            else:
                write_table(content, draft / name)
        copy = shutil.copytree(draft, Path(scratch, "copy"))
        last = max((int(run.name) for run in runs.iterdir() if run.name.isdecimal()), default=0)
        draft.rename(runs / f"{last + 1:04}")
        if (folder / latest).exists():
            (folder / latest).rename(Path(scratch, "old"))
        copy.rename(folder / latest)


def has_run(folder: Path, name: str, content: str) -> bool:
    """Whether an earlier run has this very file."""
    return any(path.read_bytes() == content.encode() for path in folder.glob(f"{RUNS}/*/{name}"))
