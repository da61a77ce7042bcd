"""Ctrl-C ends a command at once, with one line, whatever it is doing."""

import signal
import subprocess
import sys

import pytest

PROGRAM = """
import click, hashlib, time
from concurrent.futures import ThreadPoolExecutor
from subnom_db.cli.terminal import failures_as_messages

def compiled():
    print(flush=True)
    hashlib.pbkdf2_hmac("sha256", b"", b"", 2**31 - 1)

def in_a_thread():
    with ThreadPoolExecutor(1) as pool:
        pool.submit(compiled).result()

def with_another_error():
    try:
        print(flush=True)
        time.sleep(600)
    finally:
        raise BufferError

click.command()(failures_as_messages()({work}))()
"""


@pytest.mark.parametrize("work", ["compiled", "in_a_thread", "with_another_error"])
def test_an_interrupt(work):
    # A shell that runs the tests in the background ignores SIGINT, and children would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    command = [sys.executable, "-c", PROGRAM.format(work=work)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            process.stdout.readline()
            process.send_signal(signal.SIGINT)
            assert (process.communicate(timeout=20)[1], process.returncode) == ("Interrupted.\n", 1)
        finally:
            process.kill()
