import subprocess
import sys
import time

import pytest

from facetui.engine.parallel import parallel_map


def slow_square(number):
    time.sleep(0.005)
    return number**2


def test_shared_work_comes_back_in_order_with_rising_progress():
    seen = []
    results = parallel_map(slow_square, range(80), "", lambda stage, done, total: seen.append(done))
    assert list(results) == [number**2 for number in range(80)]
    assert seen == sorted(seen)


def test_progress_can_cancel():
    def cancel(stage, done, total):
        if done > 20:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        list(parallel_map(slow_square, range(10_000), "", cancel))


def test_a_plain_script_needs_no_main_guard(tmp_path):
    (tmp_path / "script.py").write_text(
        "import time\n"
        "from facetui.engine.parallel import parallel_map\n"
        "print(len(list(parallel_map(time.sleep, [0.005] * 80, '', lambda *_: None))))\n"
    )
    done = subprocess.run(
        [sys.executable, tmp_path / "script.py"], capture_output=True, text=True, timeout=60
    )
    assert (done.stdout, done.stderr) == ("80\n", "")
