"""A program on a pseudo-terminal, with the time at which its output arrives."""

import fcntl
import os
import pty
import select
import struct
import subprocess
import termios
from collections.abc import Callable, Mapping, Sequence
from time import perf_counter
from typing import Self

_ATTRIBUTES_QUERY = b"\x1b[c"
_CELL = (10, 20)


class Terminal:
    """`reply` is its answer to the question of what it can draw; None for a terminal that never answers."""

    def __init__(
        self,
        command: Sequence[str],
        environment: Mapping[str, str],
        size: tuple[int, int] = (120, 40),
        reply: bytes | None = b"\x1b[?62;22c",
    ) -> None:
        self.fd, device = pty.openpty()
        (columns, rows), self._reply, self.received = size, reply, b""
        window = struct.pack("4H", rows, columns, columns * _CELL[0], rows * _CELL[1])
        fcntl.ioctl(device, termios.TIOCSWINSZ, window)
        usual = {"TERM": "xterm-256color", "COLORTERM": "truecolor", "LANG": "C.UTF-8"}
        self.started = self.last_output = perf_counter()
        self.child = subprocess.Popen(
            command,
            stdin=device,
            stdout=device,
            stderr=device,
            env=usual | dict(environment),
            process_group=0,
        )
        os.close(device)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.child.kill()
        self.child.wait()
        os.close(self.fd)

    def read(self, seconds: float) -> bool:
        """Take what comes within that time; false if nothing does."""
        try:
            data = os.read(self.fd, 1 << 16) if select.select([self.fd], [], [], seconds)[0] else b""
        except OSError:  # the program has ended
            return False
        if data:
            self.last_output = perf_counter()
            self.received += data
        if self._reply and _ATTRIBUTES_QUERY in data:
            os.write(self.fd, self._reply)
        return bool(data)

    def until(self, condition: Callable[[bytes], bool], patience: float = 30) -> float:
        """Seconds from the last key, or the start, until the output since then meets `condition`."""
        while not condition(self.received):
            if perf_counter() - self.started > patience or (
                not self.read(0.2) and self.child.poll() is not None
            ):
                raise TimeoutError(self.received[-2000:].decode(errors="replace"))
        return self.last_output - self.started

    def settle(self, quiet: float) -> float:
        """Seconds from the last key to the last byte that came before `quiet` seconds of silence."""
        while self.read(quiet):
            pass
        return self.last_output - self.started

    def press(self, keys: bytes) -> None:
        self.received, self.started = b"", perf_counter()
        os.write(self.fd, keys)
