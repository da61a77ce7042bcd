"""Listens on a port."""

import socket
from importlib import import_module

import uvicorn

from ..model.errors import InputError
from ..store.connection import Store
from .app import create_app
from .limits import MAX_CONNECTIONS, MAX_HEAD_BYTES
from .settings import ServiceSettings

_SHUTDOWN_SECONDS = 5
# The engine imports these late. Threads that first import such packages at once can see them half loaded.
_LIBRARIES = ("matplotlib.figure", "numba", "scipy.optimize", "scipy.sparse.csgraph", "scipy.stats")


def listen(host: str, port: int) -> socket.socket:
    """Connections queue from now on, so the link works as soon as it is printed. Port 0 takes a free one."""
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        reason = (error.strerror or str(error)).partition(" (")[0]
        raise InputError(
            f"Cannot listen on {host}, port {port}: {reason}. Check `host` and `port`."
        ) from None
    # Accepted connections inherit this. Without it, an answer's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def base_url(settings: ServiceSettings, listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return settings.public_url or f"http://{f'[{host}]' if ':' in host else host}:{port}"


def make_server(store: Store, settings: ServiceSettings) -> uvicorn.Server:
    for library in _LIBRARIES:
        import_module(library)
    config = uvicorn.Config(
        create_app(store, settings),
        log_level="warning",
        # A sign-in link has its token in the address.
        access_log=False,
        server_header=False,
        http="h11",
        h11_max_incomplete_event_size=MAX_HEAD_BYTES,
        ws="none",
        limit_concurrency=MAX_CONNECTIONS,
        timeout_keep_alive=75,
        timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
    )
    return uvicorn.Server(config)
