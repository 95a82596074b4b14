import asyncio
import io
import shlex
from contextlib import asynccontextmanager, redirect_stdout

import pytest
from textual import events
from textual.keys import _character_to_key

from facetui.cli.main import run
from facetui.engine.evaluation.protocol import Protocol
from facetui.engine.recognition.recipe import Recipe
from facetui.render.terminal import Graphics
from facetui.tui.app import Workbench
from facetui.tui.session.state import ModelFile, Setup

EIGENFACES = Recipe(method="eigenfaces", size="24x24", crop="never")


@pytest.fixture(autouse=True)
def state_home(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.chdir(tmp_path)
    return tmp_path / "state"


class User:
    """Presses keys, and reads the screen once the work is done."""

    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    @property
    def state(self):
        return self.app.session.state

    @property
    def text(self):
        return "\n".join(strip.text.rstrip() for strip in self.app.screen._compositor.render_strips())

    async def wait(self):
        async with asyncio.timeout(60):
            await self.pilot.pause(0.01)
            while self.app.session.jobs or self.app.previews.is_busy:
                await asyncio.sleep(0.01)
            await self.pilot.pause(0.01)
        return self.text

    async def until(self, words):
        async with asyncio.timeout(20):
            while words not in self.text:
                await self.pilot.pause(0.02)

    async def press(self, *keys, wait=True):
        for key in keys:
            character = key if len(key) == 1 else None
            self.app.post_message(events.Key(_character_to_key(key) if character else key, character))
            await self.pilot.pause(0)
        return await self.wait() if wait else self.text

    async def answer(self, text):
        """Replace what the open prompt holds, and accept."""
        self.app.focused.value = str(text)
        return await self.press("enter")

    async def run_command(self, *more):
        """Run the command that `c` shows, and give its output."""
        await self.press("c")
        [line] = self.app.screen.lines
        await self.press("escape")
        with redirect_stdout(io.StringIO()) as output:
            assert run([*shlex.split(line)[1:], *more]) == 0
        return output.getvalue()


@pytest.fixture
def workbench():
    """async with workbench(SOURCE..., protocol options) as user."""

    @asynccontextmanager
    async def start(
        *sources, recipe=EIGENFACES, model=None, method=None, size=(80, 24), mode="ascii", **protocol
    ):
        setup = Setup(tuple(map(str, sources)), Protocol(**protocol), recipe)
        app = Workbench(Graphics(mode), setup, model and ModelFile(str(model), method))
        async with app.run_test(size=size, notifications=True) as pilot:
            user = User(pilot)
            await user.wait()
            yield user

    return start
