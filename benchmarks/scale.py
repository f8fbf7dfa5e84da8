"""The whole job at the paper's size and at ten times that: ``python -m benchmarks.scale FOLDER``.

FOLDER keeps the cohorts, 5 GB of small ``.npy`` images, for later runs.
"""

import sys
import tempfile
from pathlib import Path

from benchmarks.jobs import cohort_in, evaluating, importing


def main(folder: Path) -> None:
    costs = []
    for patients in (400, 4000):
        cohort = cohort_in(folder, patients, (120, 160), "npy")
        print(f"{15 * patients:,} images")
        with tempfile.TemporaryDirectory(dir=folder) as study:
            costs.append(importing(cohort, Path(study), "paper") + evaluating(Path(study)))
    small, large = costs
    print(f"Ten times the images take {large.seconds / small.seconds:.1f} times as long,")
    print(f"and {large.megabytes - small.megabytes:,.0f} MB more.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
