"""End a command promptly after Ctrl-C, with one line, wherever it is.

Every write is all or nothing, so a command that does not unwind in time can simply be ended.
"""

import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click

_UNWIND_SECONDS = 0.8


@contextmanager
def prompt_interrupts(say: Callable[[], None]) -> Iterator[None]:
    """After Ctrl-C, call `say` once and exit with 1. A command that sets its own handler is left alone."""
    in_main = threading.current_thread() is threading.main_thread()
    if not in_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    interrupted, said = threading.Event(), threading.Lock()

    def interrupt(*_: object) -> None:
        interrupted.set()
        sys.unraisablehook = lambda _: None
        raise KeyboardInterrupt

    def say_once() -> None:
        with said:
            say()
            sys.stderr.flush()
            # Libraries that were cut short complain as they are torn down.
            os.dup2(os.open(os.devnull, os.O_WRONLY), 2)

    def end_in_time(signals: socket.socket) -> None:
        # Python's own handler waits for compiled code to return, but the wake-up socket hears at once.
        with signals:
            while number := signals.recv(1):
                if number[0] == signal.SIGINT and signal.getsignal(signal.SIGINT) is interrupt:
                    time.sleep(_UNWIND_SECONDS)
                    say_once()
                    os._exit(1)

    heard, wakeup = socket.socketpair()
    wakeup.setblocking(False)
    threading.Thread(target=end_in_time, args=[heard], daemon=True).start()
    before = signal.set_wakeup_fd(wakeup.fileno())
    try:
        signal.signal(signal.SIGINT, interrupt)
        yield
    except BaseException:
        # An interrupted library can raise something else, as the driver does with BufferError.
        if not interrupted.is_set():
            raise
        say_once()
        raise click.exceptions.Exit(1) from None
    finally:
        signal.set_wakeup_fd(before)
        wakeup.close()
        if not interrupted.is_set():
            signal.signal(signal.SIGINT, signal.default_int_handler)
