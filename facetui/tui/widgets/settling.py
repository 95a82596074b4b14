"""Waiting for a key's effects, so that the next key finds the focus where the user expects it."""

import asyncio
from time import monotonic

from textual.app import App

_QUIET_TURNS = 20  # of the event loop; an answer takes several to close its dialog and open the next
_PATIENCE = 2  # seconds


async def settled(app: App[None]) -> None:
    """Returns once the top screen is up, and no message waits between the focus and the screen."""
    quiet, deadline = 0, monotonic() + _PATIENCE
    while quiet < _QUIET_TURNS and monotonic() < deadline and app.screen_stack:
        chain = (app.focused or app.screen).ancestors_with_self
        is_busy = any(node.message_queue_size for node in chain if node is not app)
        quiet = 0 if is_busy or not app.screen.is_mounted else quiet + 1
        await asyncio.sleep(0)
