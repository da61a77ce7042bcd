"""A connection to a database that is in this release's format, and to the one with the user's own data."""

from collections.abc import Callable

from ..model.errors import InputError
from ..model.origin import Server
from .driver import Connection, Reader, Transaction
from .endpoint import SOURCE, Endpoint
from .schema import ensure_schema

__all__ = ["Connection", "Reader", "Store", "Transaction"]


class Store(Connection):
    """By default the server at NEO4J_URI, or else the private one. First use brings its format up to date."""

    def __init__(self, locate: Callable[[], Endpoint] | None = None, source: Endpoint | None = None) -> None:
        super().__init__(locate or _locate_from_environment)
        endpoint = source or Endpoint.from_environment(SOURCE)
        self._source = None if endpoint is None else Connection(lambda: endpoint)

    @property
    def source(self) -> Connection:
        """Where the user's own data is: at SUBNOM_SOURCE_URI, or else beside the store."""
        return self._source or self

    def source_server(self) -> Server:
        """What to remember of `source`, for `connection_to`."""
        address = None if self._source is None else self._source.endpoint.address
        return Server(address, _database_id(self.source))

    def connection_to(self, server: Server | None) -> Connection:
        """The database that a graph was read from. Another one is never taken for it.

        A password goes only where the settings say, so an address that was stored is never opened.
        """
        if server is None:
            return self.source
        if server.database_id == _database_id(self):
            return self
        if self._source is None and server.address is not None:
            raise InputError(
                f"That data was read from {server.address}. Set {SOURCE}_URI to reach it, with "
                f"{SOURCE}_USERNAME and {SOURCE}_PASSWORD."
            )
        # A database can move to another address, or be rebuilt at the same one or beside a restored store.
        now = self.source_server()
        if now.address != server.address and now.database_id != server.database_id:
            raise InputError(
                f"That data was read from {server.address or 'another server'}, but {SOURCE}_URI names "
                f"another database, at {now.address}. Correct it, or load the graph again."
            )
        return self.source

    def close(self) -> None:
        super().close()
        if self._source is not None:
            self._source.close()

    def _prepare(self) -> None:
        ensure_schema(self)


def _database_id(connection: Connection) -> str:
    return str(connection.read("own/database")[0]["id"])


def _locate_from_environment() -> Endpoint:
    if (endpoint := Endpoint.from_environment()) is not None:
        return endpoint
    from .private.server import PrivateServer

    return PrivateServer().start()
