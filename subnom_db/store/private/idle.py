"""A small process that stops a private server once it has long had no client."""

import sys
import time
from pathlib import Path

import psutil

from .server import PrivateServer

_POLL_SECONDS = 10


def stop_when_idle(server: PrivateServer, pid: int, seconds: float) -> None:
    """Return when the server with that pid has ended, for whatever reason."""
    while (process := server.process()) is not None and process.pid == pid:
        if any(each.status == psutil.CONN_ESTABLISHED for each in process.net_connections()):
            server.mark_used()
        elif server.idle_seconds() > seconds:
            server.stop()
        time.sleep(min(_POLL_SECONDS, seconds / 4))


if __name__ == "__main__":
    stop_when_idle(PrivateServer(Path(sys.argv[1])), int(sys.argv[2]), 60 * float(sys.argv[3]))
