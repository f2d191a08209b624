import numpy as np
import pytest
from threadpoolctl import threadpool_info

import colsieve as cs
from colsieve.threads import Threads

MANY = 10**9


def test_a_task_may_itself_use_the_threads():
    with Threads(2) as threads:

        def inner(size):
            return threads.map(abs, range(-size, 0), MANY), threads.worth(MANY)

        assert threads.map(inner, [1, 2, 3], MANY) == [([1], 1), ([2, 1], 1), ([3, 2, 1], 1)]
        assert threads.worth(MANY) == 2


def test_the_threads_serve_again_after_a_task_fails():
    with Threads(3) as threads:
        with pytest.raises(ZeroDivisionError):
            threads.map(lambda number: 1 / number, range(-50, 50), MANY)
        assert threads.worth(MANY) == 3
        assert threads.map(abs, [-1, -2], MANY) == [1, 2]


@pytest.mark.parametrize("n_jobs", [None, 2])
def test_correlations_leave_blas_as_it_was(n_jobs, tune):
    tune(cells_per_thread=1, correlation_tile=8)
    table = np.random.default_rng(0).normal(size=(2000, 10)).repeat(3, axis=1)
    cs.fit(table, [cs.Correlated()])  # which loads any library that it needs
    before = threadpool_info()
    assert cs.fit(table, [cs.Correlated()], n_jobs=n_jobs).kept == list(range(0, 30, 3))
    assert threadpool_info() == before
