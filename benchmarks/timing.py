"""Times one contender: ``python -m benchmarks.timing CONTENDER CASES.npz``, printing JSON."""

import importlib
import json
import statistics
import sys
import time
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

PATIENCE = 0.3  # seconds for each call


def seconds(call: Callable[[], Any]) -> float:
    """The median of repeated runs, after one that warms up. A slow call runs twice in all."""
    call()
    times: list[float] = []
    while sum(times) < PATIENCE:
        started = time.perf_counter()
        call()
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def main(contender: str, cases: list[str]) -> None:
    warnings.simplefilter("ignore")
    module = importlib.import_module(f"benchmarks.contenders.{contender}")
    results = []
    for path in cases:
        case = dict(np.load(path))
        calls = module.calls(case)
        times = {name: seconds(call) for name, call in calls.items()}
        values = module.values(calls) if hasattr(module, "values") else {}
        results.append({"seconds": times, "values": values})
    print(json.dumps(results))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
