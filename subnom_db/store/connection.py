"""A connection to a database that is in this release's format."""

from collections.abc import Callable

from .driver import Connection, Reader, Transaction
from .endpoint import Endpoint
from .schema import ensure_schema

__all__ = ["Reader", "Store", "Transaction"]


class Store(Connection):
    """By default the server at NEO4J_URI, or else the private one. First use brings its format up to date."""

    def __init__(self, locate: Callable[[], Endpoint] | None = None) -> None:
        super().__init__(locate or _locate_from_environment)

    def _prepare(self) -> None:
        ensure_schema(self)


def _locate_from_environment() -> Endpoint:
    if (endpoint := Endpoint.from_environment()) is not None:
        return endpoint
    from .private.server import PrivateServer

    return PrivateServer().start()
