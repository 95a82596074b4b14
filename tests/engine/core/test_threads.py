import os
import subprocess
import sys
import threading

import numpy as np
import pytest

from facetui.engine.core import products, threads

pytestmark = pytest.mark.skipif(threads.worker_count() < 2, reason="there is one core")

PRELUDE = """
import numpy, threadpoolctl, facetui
from facetui.engine.core.threads import math_threads
blas = lambda: threadpoolctl.threadpool_info()[0]["num_threads"]
def during_training():
    seen = set()
    watch = lambda *_: seen.add((blas(), math_threads() > 1))
    facetui.train("@sample/s1", method="ssd", progress=watch, notice=str)
    return seen
"""


def printed(script, **variables):
    environment = {name: value for name, value in os.environ.items() if not name.endswith("_THREADS")}
    done = subprocess.run(
        [sys.executable, "-c", script], env=environment | variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()[-1]


def test_a_call_uses_one_blas_thread_and_leaves_the_programs_as_they_were():
    script = "before = blas(); print(during_training(), blas() == before > 1)"
    assert printed(PRELUDE + script) == "{(1, True)} True"


def test_a_programs_own_limit_holds_for_facetuis_threads_too():
    script = "threadpoolctl.threadpool_limits(1); print(during_training(), blas())"
    assert printed(PRELUDE + script) == "{(1, False)} 1"


def test_a_users_number_of_blas_threads_stands():
    assert printed(PRELUDE + "print(during_training())", OPENBLAS_NUM_THREADS="2") == "{(2, False)}"


@pytest.mark.parametrize(("variables", "expected"), [({}, "1"), ({"OMP_NUM_THREADS": "2"}, "2")])
def test_the_command_starts_no_blas_threads_unless_asked(variables, expected):
    script = """
import atexit, runpy, sys, threadpoolctl
atexit.register(lambda: print(threadpoolctl.threadpool_info()[0]["num_threads"]))
sys.argv = ["facetui", "dataset", "@sample/s1", "--quick"]
runpy.run_module("facetui", run_name="__main__")
"""
    assert printed(script, **variables) == expected


@pytest.fixture
def three_threads(monkeypatch):
    monkeypatch.setattr(threads._Blas, "threads_given_up", 3)
    monkeypatch.setattr(products, "_LEAST_SHARE", 1)


@pytest.mark.parametrize(("rows", "columns"), [(500, 7), (7, 500), (1, 1), (0, 4)])
def test_shared_products_equal_plain_ones(three_threads, rows, columns):
    random = np.random.default_rng(0)
    left, right = random.normal(size=(rows, 20)), random.normal(size=(20, columns))
    np.testing.assert_allclose(products.matmul(left, right), left @ right, atol=1e-10)
    np.testing.assert_allclose(products.gram(left), left.T @ left, atol=1e-10)


def test_workers_start_no_further_threads_and_none_is_left(three_threads):
    before = threading.active_count()
    assert threads.thread_map(lambda _: threads.math_threads(), range(5)) == [1] * 5
    assert threading.active_count() == before
