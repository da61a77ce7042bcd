"""Look at and stop the database server."""

from dataclasses import dataclass

from ...model.errors import InputError
from ...store.connection import Store
from ...store.endpoint import Endpoint
from ...store.private.server import PrivateServer


@dataclass(frozen=True)
class ServerStatus:
    running: bool
    private: bool
    uri: str | None = None
    username: str | None = None
    password_file: str | None = None
    home: str | None = None
    pid: int | None = None


def server_status() -> ServerStatus:
    """Starts nothing. A server at NEO4J_URI that cannot be used raises the reason."""
    if Endpoint.from_environment() is not None:
        with Store() as store:
            return ServerStatus(True, False, store.endpoint.uri, store.endpoint.username)
    server = PrivateServer()
    if (process := server.process()) is None:
        return ServerStatus(False, True, home=str(server.home))
    endpoint = server.endpoint()
    return ServerStatus(
        True, True, endpoint.uri, endpoint.username, str(server.password_file), str(server.home), process.pid
    )


def stop_server() -> bool:
    """Stop the private server, and return whether it was running."""
    if Endpoint.from_environment() is not None:
        raise InputError(
            "NEO4J_URI names your own server, which subnom leaves alone. Unset it to stop the private one."
        )
    return PrivateServer().stop()
