"""`embed` and `scan` on other workers give what one machine gives."""

import multiprocessing
import os
import shutil
import socket
import sqlite3
import subprocess
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import facetui
from facetui.engine.embedders import remote

pytestmark = pytest.mark.filterwarnings("ignore::facetui.FacetuiWarning")

# The first worker that embeds anything is killed in the middle of its task.
DEADLY = """
import os, signal
def embed(faces):
    if os.environ.get("VICTIM"):
        try:
            os.mkdir(os.environ["VICTIM"])
        except FileExistsError:
            pass
        else:
            os.kill(os.getpid(), signal.SIGKILL)
    return faces[:, ::8, ::8, 0].reshape(len(faces), -1).astype("float32")
"""


@pytest.fixture
def photos(sample_folder, tmp_path, monkeypatch):
    """By a relative path, with a broken file and a photo among the crops."""
    monkeypatch.chdir(tmp_path)
    folder = sample_folder()
    (folder / "s2" / "broken.png").write_bytes(b"\x89PNG\r\n\x1a\n")
    shutil.copy(Path(__file__).parents[2] / "sample_data" / "astronaut.png", folder / "s3")
    return folder.name


def contents(collection):
    with closing(sqlite3.connect(collection)) as database:
        tables = ("photos", "people", "faces", "embeddings", "thumbnails")
        return {table: database.execute(f"SELECT * FROM {table}").fetchall() for table in tables}


def require_same_work(photos, executor, **recipe):
    here, there = (facetui.embed(photos, executor=each, **recipe) for each in (None, executor))
    assert len(here.paths) == 25 and (here.paths, here.labels) == (there.paths, there.labels)
    assert np.array_equal(here.embeddings, there.embeddings)
    for name, each in (("here.faces", None), ("there.faces", executor)):
        assert len(facetui.scan(photos, name, executor=each, **recipe).skipped) == 1
    assert contents("here.faces") == contents("there.faces")


@pytest.mark.parametrize("method", ["gradient", "deep"])
def test_processes_give_the_same(photos, method, request):
    if method == "deep":
        request.getfixturevalue("pretrained")
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as executor:
        require_same_work(photos, executor, method=method)


def test_threads_take_turns_at_a_users_function(photos):
    turn = threading.Lock()

    def embed(faces):
        assert turn.acquire(blocking=False)
        time.sleep(0.002)
        turn.release()
        return faces[:, ::8, ::8, 0].reshape(len(faces), -1).astype(np.float32)

    with ThreadPoolExecutor(4) as executor:
        require_same_work(photos, executor, method=embed, detector="trained")


def test_a_picture_that_a_worker_cannot_see_is_an_error_and_not_skipped(photos, monkeypatch):
    stamp_of, client = remote.stamp_of, threading.current_thread()
    monkeypatch.setattr(
        remote, "stamp_of", lambda path: stamp_of(path) if threading.current_thread() is client else None
    )
    refusal = pytest.raises(facetui.FacetuiError, match=r"does not see .*1\.png")
    with ThreadPoolExecutor(1) as executor, refusal:
        facetui.embed(photos, method="gradient", executor=executor)


def test_a_dask_cluster_gives_the_same_though_a_worker_is_killed(photos, tmp_path, command, monkeypatch):
    distributed = pytest.importorskip("distributed")
    Path("deadly.py").write_text(DEADLY)
    monkeypatch.syspath_prepend(tmp_path)
    recipe = ["--method", "python:deadly:embed", "--detector", "trained"]
    with distributed.LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as cluster:
        worker = [
            sys.executable,
            "-m",
            "distributed.cli.dask_worker",
            cluster.scheduler_address,
            "--no-nanny",
        ]
        worker += ["--nthreads=1", "--host=127.0.0.1", "--no-dashboard"]
        variables = os.environ | {"VICTIM": str(tmp_path / "killed"), "PYTHONPATH": str(tmp_path)}
        workers = [
            subprocess.Popen(worker, env=variables, cwd="/", stderr=subprocess.DEVNULL) for _ in range(2)
        ]
        try:
            for name, where in (("here", []), ("there", ["--scheduler", cluster.scheduler_address])):
                assert command("scan", photos, "-o", f"{name}.faces", *recipe, *where).status == 0
                assert command("embed", photos, "-o", f"{name}.npz", *recipe, *where).status == 0
            assert sorted(each.poll() or 0 for each in workers) == [-9, 0]
        finally:
            for each in workers:
                each.kill()
                each.wait()
    assert contents("here.faces") == contents("there.faces")
    assert np.array_equal(np.load("here.npz")["embeddings"], np.load("there.npz")["embeddings"])


def test_a_scheduler_that_is_not_there_is_named(photos, command, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr("facetui.api.scheduler._PATIENCE", 0.2)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        done = command(
            "embed", photos, "-o", "x.npz", "--scheduler", f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        )
    assert done.status == 2 and "cannot reach a Dask scheduler" in done.err and not Path("x.npz").exists()
