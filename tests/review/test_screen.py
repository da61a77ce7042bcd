"""The review screen in a real pseudo-terminal."""

import os
import subprocess
import sys
import termios
import time

import numpy as np
import pytest

from subnom_db.api.loading.saving import save_graph
from subnom_db.api.query.nominate import nominate
from subnom_db.api.review import verdicts as api
from subnom_db.model.arrays import object_array
from subnom_db.model.graph import Graph
from subnom_db.model.hierarchy import Hierarchy

pexpect = pytest.importorskip("pexpect")
fdpexpect = pytest.importorskip("pexpect.fdpexpect")
pyte = pytest.importorskip("pyte")


class Terminal:
    def __init__(self, command, *arguments, rows=24, columns=80):
        self.screen, self.raw = pyte.Screen(columns, rows), b""
        self.stream = pyte.ByteStream(self.screen)
        environment = {**os.environ, "TERM": "xterm-256color", "COLUMNS": str(columns), "LINES": str(rows)}
        ours, theirs = os.openpty()
        termios.tcsetwinsize(theirs, (rows, columns))
        # pexpect.spawn would fork the test process, which can be too large for that by now.
        take_terminal = "import os, sys; os.login_tty(0); os.execv(sys.argv[1], sys.argv[1:])"
        self.process = subprocess.Popen(
            [sys.executable, "-c", take_terminal, command, *arguments], stdin=theirs, env=environment
        )
        os.close(theirs)
        self.child = fdpexpect.fdspawn(ours, use_poll=True)

    def until(self, text):
        """The screen, once it is whole and shows `text`."""
        deadline = time.monotonic() + 60
        while not (text in (shown := "\n".join(self.screen.display)) and "q quit" in shown):
            assert time.monotonic() < deadline, shown
            try:
                data = self.child.read_nonblocking(65536, 0.2)
            except pexpect.TIMEOUT:
                continue
            self.raw += data
            self.stream.feed(data)
        return shown

    def press(self, keys, then):
        self.child.send(keys)
        return self.until(then)

    def leave(self, key):
        self.child.send(key)
        self.child.expect(pexpect.EOF, timeout=60)
        echoes = bool(termios.tcgetattr(self.child.child_fd)[3] & termios.ECHO)
        assert (self.process.wait(60), echoes) == (0, True)
        return self.child.before.decode()


@pytest.fixture
def terminal(subnom):
    opened = []
    yield lambda *arguments, **size: opened.append(Terminal(subnom.path, *arguments, **size)) or opened[-1]
    for each in opened:
        each.process.kill()
        each.process.wait()
        each.child.close()


def test_every_key_and_resuming(terminal, store, result):
    question = api.next_question(store, result.id)
    screen = terminal("review", result.id, "--reviewer", "ann")
    shown = screen.until(question.words)
    assert "hemisphere: right" in shown and f"{question.degree} neighbours" in shown
    assert all(nomination.block in shown for nomination in result.nominations)

    screen.press("u", "no answer by ann to undo")
    screen.press("yes, pasted by accident", "none of the keys")
    screen.press("\x1b[A", r"'\x1b[a' is none")
    screen.press("s", "1 answer ·")
    screen.press("t", "Note:")
    screen.press("not quite, yé\r", "will carry the note")
    screen.press("N", "2 answers ·")
    screen.press("y", "3 answers ·")
    screen.press("u", "Undid your answer")
    screen.press("b", "whole block a match")
    shown = screen.press("n", "3 answers ·")
    assert "↓" in shown and "↑" in shown and "→ 6" in shown
    waiting = api.next_question(store, result.id, reviewer="ann").vertex
    assert f"vertex {waiting}, " in shown
    assert "3 answers saved" in screen.leave("q")
    assert [(each.answer, each.note, each.vertex is None) for each in api.verdicts(store, result.id)] == [
        ("unsure", "", False),
        ("no", "not quite, yé", False),
        ("yes", "", False),
        ("undo", "", False),
        ("no", "", True),
    ]

    screen = terminal("review", result.id, "--reviewer", "ann")
    shown = screen.until("Resuming after 3 answers")
    assert f"vertex {waiting}, " in shown
    for count in range(4, 30):
        shown = screen.press("y", f"{count} answers ·")
        if "unlikely to help" in shown:
            break
    assert "unlikely to help" in shown and "confirmed" in shown
    assert "--use-confirmed" in screen.leave("\x03")


def test_users_text_stays_text_on_a_small_screen(terminal, store, name):
    labels = object_array(["\x1b]0;title\x07[bold]x[/]"] * 4)
    links = object_array(["https://example.org/t/1"] * 4)
    graph = Graph.from_adjacency(np.ones((4, 4)), properties={"label": labels, "url": links})
    blocks = Hierarchy.from_labels(np.arange(4), [object_array(["a", "a", "長" * 50, "長" * 50])])
    save_graph(store, name, graph, blocks)
    query = nominate(store, f"{name}:a", name, delta="size").id
    screen = terminal("review", query, rows=18, columns=64)
    shown = screen.until("part of what")
    assert "https://example.org/t/1" in shown and r"label: \x1b]0;title\x07[bold]x[/]" in shown
    assert screen.screen.title == "" and shown.startswith("Like ")
    screen.press("y", "1 answer ·")
    screen.press("y", "Nothing is left to ask")
    screen.leave("\x04")
