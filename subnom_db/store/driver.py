"""The one place where statements are run."""

import random
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Protocol, Self, TypeVar

import neo4j
from neo4j import Record
from neo4j.exceptions import DriverError, IncompleteCommit

from .endpoint import Endpoint
from .failures import DRIVER_ERRORS, can_pass, connection_lost, explain_failure, needs_restart
from .statements import statement

Result = TypeVar("Result")

_CONNECT_SECONDS = 4
_RETRY_SECONDS = 20.0


class Reader(Protocol):
    """A store or a transaction, for lookups that are needed in both."""

    def read(self, name: str, /, **parameters: Any) -> list[Record]: ...


class Transaction:
    def __init__(self, transaction: neo4j.Transaction) -> None:
        self._transaction = transaction

    def run(self, name: str, /, **parameters: Any) -> list[Record]:
        return list(self._transaction.run(statement(name), parameters))

    read = run


class Connection:
    """A connection to Neo4j, opened on first use and safe to share between threads.

    `locate` is asked again after a lost connection, which restarts a private server.
    """

    def __init__(self, locate: Callable[[], Endpoint]) -> None:
        self._locate = locate
        self._open: tuple[Endpoint, neo4j.Driver] | None = None
        self._opening = threading.RLock()
        self._prepared = False
        self._has_answered = False
        self._lost = False

    def read(self, name: str, /, **parameters: Any) -> list[Record]:
        """Run one read-only statement. Index the records: `.data()` walks byte arrays byte by byte."""
        return self._retrying(
            lambda session: list(session.run(statement(name), parameters)), neo4j.READ_ACCESS, True
        )

    def write(self, name: str, /, **parameters: Any) -> list[Record]:
        return self.transact(lambda transaction: transaction.run(name, **parameters))

    def transact(self, work: Callable[[Transaction], Result], *, idempotent: bool = False) -> Result:
        """Run `work` in one write transaction, again after a deadlock or a lost connection.

        When the outcome of the commit itself is unknown, only `idempotent` work is repeated.
        """

        def attempt(session: neo4j.Session) -> Result:
            with session.begin_transaction() as transaction:
                return work(Transaction(transaction))

        return self._retrying(attempt, neo4j.WRITE_ACCESS, idempotent)

    @contextmanager
    def session(self, access: str = neo4j.READ_ACCESS, fetch_size: int = 10_000) -> Iterator[neo4j.Session]:
        """A driver session for streaming, with clear errors but no retries."""
        endpoint, driver = self._connect()
        try:
            with _session(endpoint, driver, access, fetch_size) as session:
                yield session
        except DRIVER_ERRORS as error:
            self._lost |= connection_lost(error)
            raise explain_failure(error, endpoint) from error

    @property
    def endpoint(self) -> Endpoint:
        return self._connect()[0]

    def close(self) -> None:
        with self._opening:
            if self._open is not None:
                self._open[1].close()
                self._open = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _prepare(self) -> None:
        """Runs once, before the first statement."""

    def _retrying(self, attempt: Callable[[neo4j.Session], Result], access: str, idempotent: bool) -> Result:
        # The time that a private server takes to start does not count against the patience.
        patience, pause, restarted = _RETRY_SECONDS, 0.02, False
        while True:
            endpoint, driver = self._connect()
            started = time.monotonic()
            try:
                with _session(endpoint, driver, access, fetch_size=-1) as session:
                    result = attempt(session)
            except DRIVER_ERRORS as error:
                lost = connection_lost(error)
                self._lost |= lost
                if endpoint.home is not None and needs_restart(error) and not restarted:
                    from .private.server import PrivateServer

                    # In that state it cannot finish a clean stop.
                    PrivateServer(endpoint.home).stop(patience=0)
                    retry = restarted = self._lost = True
                elif isinstance(error, IncompleteCommit):
                    retry = idempotent
                elif lost:
                    # A wrong address should fail at once; a server that was there may be restarting.
                    retry = self._has_answered or endpoint.private
                else:
                    retry = can_pass(error)
                if not retry or patience <= 0:
                    raise explain_failure(error, endpoint) from error
                time.sleep(pause * random.uniform(0.5, 1.5))
                # Reaching a server that is down can take the whole connection timeout.
                patience -= pause + (time.monotonic() - started if lost else 0)
                pause = min(2 * pause, 1)
            else:
                self._has_answered = True
                return result

    def _connect(self) -> tuple[Endpoint, neo4j.Driver]:
        with self._opening:
            if self._open is None or self._lost:
                endpoint = self._locate()
                if self._open is None or self._open[0] != endpoint:
                    self.close()
                    self._open = endpoint, _driver(endpoint)
                self._lost = False
            if not self._prepared:
                # Set first, because preparing runs statements through this connection.
                self._prepared = True
                try:
                    self._prepare()
                except BaseException:
                    self._prepared = False
                    raise
            return self._open


def _driver(endpoint: Endpoint) -> neo4j.Driver:
    try:
        return neo4j.GraphDatabase.driver(
            endpoint.uri,
            auth=None if endpoint.password is None else (endpoint.username, endpoint.password),
            connection_timeout=_CONNECT_SECONDS,
            connection_acquisition_timeout=60 if endpoint.private else 2 * _CONNECT_SECONDS,
            liveness_check_timeout=60,
            notifications_min_severity="OFF",
            telemetry_disabled=True,
        )
    except (DriverError, ValueError) as error:
        raise explain_failure(neo4j.exceptions.ConfigurationError(), endpoint) from error


@contextmanager
def _session(
    endpoint: Endpoint, driver: neo4j.Driver, access: str, fetch_size: int
) -> Iterator[neo4j.Session]:
    # On a cluster, a read must see this process's earlier writes.
    bookmarks = driver.execute_query_bookmark_manager if endpoint.uri.startswith("neo4j") else None
    try:
        with driver.session(
            database=endpoint.database,
            default_access_mode=access,
            fetch_size=fetch_size,
            bookmark_manager=bookmarks,
        ) as session:
            yield session
    except BufferError as error:
        # Ctrl-C in the middle of a message makes the driver fail as it tidies up.
        cause: BaseException | None = error
        while cause is not None and not isinstance(cause, KeyboardInterrupt):
            cause = cause.__context__
        raise cause or error from None
