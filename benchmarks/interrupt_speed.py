"""Ctrl-C at random moments."""

import os
import random
import signal
import subprocess
import time

from subnom_db import connect

from .generated import write_blocks_graph
from .harness import SUBNOM, Table, scratch_home, seconds

INTERRUPTS = 102


def interrupted(command, delay):
    """The seconds until it exits and whether it ended with its one line, or None if it finished first."""
    with subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, start_new_session=True
    ) as process:
        time.sleep(delay)
        if process.poll() is not None:
            return None
        # As a terminal does, to the workers too.
        os.killpg(process.pid, signal.SIGINT)
        start = time.perf_counter()
        said = process.communicate()[1]
    if process.returncode == 0:
        return None
    clean = said.endswith("Interrupted.\n") and not any(
        word in said for word in ("Traceback", "Error", "Warning")
    )
    if not clean:
        print(command[1], process.returncode, said[-600:])
    return time.perf_counter() - start, clean


def run():
    signal.signal(signal.SIGINT, signal.default_int_handler)
    rng, rows = random.Random(0), []
    with scratch_home() as home, connect() as db:
        edges, nodes = write_blocks_graph(home, 10, 200)
        db.load_graph("g", edges, nodes=nodes, levels=["block"])
        commands = {
            "load": ["load", "graph", "again", edges, "--nodes", nodes, "--levels", "block", "--replace"],
            "nominate": ["nominate", "g:0", "--in", "g"],
            "clean": ["clean", "g"],
        }
        started = seconds(lambda: subprocess.run([SUBNOM, "--help"], capture_output=True))
        for name, arguments in commands.items():
            command, trials = [SUBNOM, *map(str, arguments)], []
            whole = seconds(
                lambda command=command: subprocess.run(command, capture_output=True, check=True), 2
            )
            while len(trials) < INTERRUPTS // len(commands):
                trials += filter(None, [interrupted(command, rng.uniform(started, whole))])
            times, clean = zip(*trials, strict=True)
            rows.append(
                [name, len(trials), sum(clean), sum(each <= 2 for each in times), max(times), len(db.check())]
            )
    yield Table(
        "Interrupts",
        "Commands on 2,000 vertices and 20,000 edges, each interrupted at a moment drawn evenly from between "
        "Python's own start and the command's usual end. The store is checked after each command's last.",
        ["Command", "Interrupts", "Ended with one line", "Within 2 s", "Longest, s", "Problems in the store"],
        rows,
    )
