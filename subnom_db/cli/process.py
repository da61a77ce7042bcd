"""The entry point: `subnom` as a process of its own."""

import gc
import signal
import sys


def run() -> None:
    # Looking for garbage during imports and at exit would take a fifth of a short command.
    gc.set_threshold(100_000)
    try:
        from .main import main

        main()
    except KeyboardInterrupt:
        sys.exit("Interrupted.")
    finally:
        # The outcome is settled and printed, so a late Ctrl-C has nothing to stop.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        gc.freeze()
