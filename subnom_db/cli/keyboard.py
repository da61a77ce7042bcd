"""Single keys from a terminal, or lines from a pipe."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import click


class Keyboard:
    def __init__(self) -> None:
        self.interactive = sys.stdin.isatty()

    @contextmanager
    def listening(self) -> Iterator[None]:
        """Keys come at once and are not echoed, also while the screen is being drawn."""
        with self._by_line(False):
            yield

    def key(self) -> str:
        """What was pressed, in lower case. Pasted text comes as one string, so it answers nothing."""
        if not self.interactive:
            return self.line().lower()
        pressed = click.getchar() if sys.platform == "win32" else os.read(0, 4096).decode(errors="replace")
        if pressed in ("", "\x04"):
            raise EOFError
        return pressed.strip().lower()

    def line(self) -> str:
        with self._by_line(True):
            line = sys.stdin.buffer.readline()
        if not line:
            raise EOFError
        return line.decode(sys.stdin.encoding, errors="replace").strip()

    @contextmanager
    def _by_line(self, on: bool) -> Iterator[None]:
        if sys.platform == "win32" or not self.interactive:
            yield
            return
        import termios

        before, mode = termios.tcgetattr(0), termios.tcgetattr(0)
        flags = termios.ICANON | termios.ECHO
        mode[3] = mode[3] | flags if on else mode[3] & ~flags
        termios.tcsetattr(0, termios.TCSANOW, mode)
        try:
            yield
        finally:
            termios.tcsetattr(0, termios.TCSANOW, before)
