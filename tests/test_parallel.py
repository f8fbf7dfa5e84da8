import os
from functools import partial

import numpy as np

from mastotherm.parallel import map_in_parallel


def describe(table, row):
    return table[row].sum(), os.getpid(), id(table)


def test_long_work_goes_straight_to_workers_who_get_its_data_once_and_stay():
    table, workers = np.random.default_rng(0).random((20, 20_000)), set()
    for _ in range(3):
        task = partial(describe, table)
        results = map_in_parallel(task, range(20), jobs=2, description="", long=True)
        sums, processes, copies = zip(*results, strict=True)
        assert list(sums) == [row.sum() for row in table]
        assert len(set(zip(processes, copies, strict=True))) == len(set(processes))
        workers |= set(processes)
    assert len(workers) <= 2
    assert os.getpid() not in workers
