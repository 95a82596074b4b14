"""What Windows lacks is taken away here, as far as the libraries underneath allow."""

import ast
import shutil
import subprocess
import sys
from pathlib import Path

import facetui

PACKAGE = Path(facetui.__file__).parent
POSIX_MODULES = {"fcntl", "grp", "pty", "pwd", "resource", "termios", "tty", "textual.drivers.linux_driver"}

WITHOUT_POSIX = """
import os, signal, sys
import portalocker, psutil  # each has its own way on Windows
import concurrent.futures.thread, logging, multiprocessing, random  # so has the standard library
for name in "fchmod fchown fork getpgrp getxattr pread register_at_fork sched_getaffinity sysconf".split():
    delattr(os, name)
del signal.SIGHUP, signal.SIGPIPE
sys.modules.update(resource=None, termios=None, tty=None)
sys.platform = "another"
from facetui.__main__ import main
main()
"""


def test_only_the_questions_to_the_terminal_need_posix_and_not_on_import():
    found = set()
    for path in PACKAGE.rglob("*.py"):
        tree = ast.parse(path.read_text("utf-8"))
        for node in ast.walk(tree):
            if isinstance(node, ast.Import | ast.ImportFrom):
                names = (
                    {node.module} if isinstance(node, ast.ImportFrom) else {each.name for each in node.names}
                )
                if names & POSIX_MODULES:
                    found.add((path.name, node in tree.body))
    assert found == {("queries.py", False)}


def test_a_model_is_made_from_an_archive_changed_and_asked_without_posix(tmp_path, sample_folder):
    archive, model = shutil.make_archive(tmp_path / "faces", "zip", sample_folder()), tmp_path / "m.model"
    for arguments in (
        ["train", archive, "-o", model],
        ["enroll", model, "@sample/s30/1.png", "--as", "new"],
        ["recognize", model, "@sample/s30/1.png", "--graphics", "blocks"],
    ):
        done = subprocess.run(
            [sys.executable, "-c", WITHOUT_POSIX, *arguments], capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
    assert "1.png: new" in done.stdout
