"""The features beside each peer, on one core: ``python -m benchmarks.features [PEER ...]``."""

import sys
import tempfile
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from benchmarks import peers
from benchmarks.cases import cases

PEERS = ["pyfeats", "pyradiomics", "pictologics", "scikit"]
TOLERANCE = 1e-6  # relative, against pyradiomics


def main(chosen: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        kinds, paths = [], []
        for number, (kind, case) in enumerate(cases()):
            kinds.append(kind)
            paths.append(Path(folder, f"{number}.npz"))
            np.savez(paths[-1], **case)
        results = {name: peers.run(name, paths) for name in ("ours", *chosen)}
    for kind in dict.fromkeys(kinds):
        of_kind = {
            name: [each["seconds"] for each, its in zip(result, kinds, strict=True) if its == kind]
            for name, result in results.items()
        }
        print_table(kind, of_kind)
    if "pyradiomics" in results:
        check_agreement(results["ours"], results["pyradiomics"])


def print_table(kind: str, times: dict[str, list[dict[str, float]]]) -> None:
    milliseconds = {
        name: {call: 1000 * fmean(each[call] for each in runs) for call in runs[0]}
        for name, runs in times.items()
    }
    ours = milliseconds.pop("ours")
    print(f"\n{kind} (mean of {len(times['ours'])}): our ms, and each peer's time ÷ ours")
    print(f"{'':8}{'ms':>8}", *(f"{name:>12}" for name in milliseconds))
    for call, own in ours.items():
        ratios = (
            f"{peer[call] / own:,.1f}" if call in peer else "" for peer in milliseconds.values()
        )
        print(f"{call:8}{own:8.3f}", *(f"{ratio:>12}" for ratio in ratios))


def check_agreement(ours: Any, theirs: Any) -> None:
    gaps = [
        (abs(own["values"][name] - value) / abs(value), name)
        for own, other in zip(ours, theirs, strict=True)
        for name, value in other["values"].items()
    ]
    gap, name = max(gaps)
    print(f"\n{len(gaps)} values against pyradiomics: largest relative gap {gap:.1e} ({name})")
    if not gap < TOLERANCE:
        sys.exit(f"That is more than {TOLERANCE:g}.")


if __name__ == "__main__":
    main(sys.argv[1:] or PEERS)
