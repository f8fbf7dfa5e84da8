import os
from functools import partial

import numpy as np

from mastotherm.core.parallel import map_in_parallel


def describe(table, row):
    return table[row].sum(), os.getpid()


def test_long_work_goes_straight_to_workers_who_stay():
    table, workers = np.random.default_rng(0).random((20, 20_000)), set()
    for _ in range(3):
        task = partial(describe, table)
        results = map_in_parallel(task, range(20), jobs=2, description="", long=True)
        sums, processes = zip(*results, strict=True)
        assert list(sums) == [row.sum() for row in table]
        workers |= set(processes)
    assert len(workers) <= 2
    assert os.getpid() not in workers
