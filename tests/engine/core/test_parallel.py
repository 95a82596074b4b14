import os
import subprocess
import sys
import time

import pytest

from facetui.engine.core.parallel import _tapering, parallel_map


def slow_square(number):
    time.sleep(0.005)
    return number**2


def test_shared_work_comes_back_in_order_with_rising_progress():
    seen = []
    results = parallel_map(slow_square, range(80), "", lambda stage, done, total: seen.append(done))
    assert list(results) == [number**2 for number in range(80)]
    assert seen == sorted(seen)


@pytest.mark.parametrize("stop", [3, 4, 10, 1000])
def test_chunks_hold_each_item_once_and_shrink_towards_the_end(stop):
    chunks = [range(stop)[chunk] for chunk in _tapering(3, stop, 2, 12)]
    assert [item for chunk in chunks for item in chunk] == list(range(3, stop))
    sizes = [len(chunk) for chunk in chunks]
    assert sizes == sorted(sizes, reverse=True)
    if stop == 1000:
        assert sizes[0] == 12 and sizes[-1] <= 2


def test_progress_can_cancel():
    def cancel(stage, done, total):
        if done > 20:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        list(parallel_map(slow_square, range(10_000), "", cancel))


def test_a_plain_script_needs_no_main_guard(tmp_path):
    (tmp_path / "script.py").write_text(
        "import time\n"
        "from facetui.engine.core.parallel import parallel_map\n"
        "print(len(list(parallel_map(time.sleep, [0.005] * 80, '', lambda *_: None))))\n"
    )
    done = subprocess.run(
        [sys.executable, tmp_path / "script.py"], capture_output=True, text=True, timeout=60
    )
    assert (done.stdout, done.stderr) == ("80\n", "")


@pytest.mark.skipif(sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2, reason="nothing is forked")
@pytest.mark.parametrize(
    ("victim", "status", "said"), [("getpid", 2, "worker was killed"), ("getppid", -9, "")]
)
def test_a_kill_leaves_nothing_hanging(victim, status, said):
    script = f"""
import os, sys, time
from facetui.cli import main
from facetui.engine.core.parallel import parallel_map
def work(item):
    time.sleep(0.005)
    if item == 60:
        os.kill(os.{victim}(), 9)
main.cli.main = lambda *_, **__: list(parallel_map(work, range(20_000), '', lambda *_: None))
main.main()
"""
    # The pipes close, and this returns, only when every worker has gone.
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=30)
    assert done.returncode == status
    assert said in done.stderr
