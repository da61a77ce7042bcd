"""Turn the driver's exceptions into messages that say what to do."""

from neo4j.exceptions import (
    AuthError,
    ConfigurationError,
    ConnectionAcquisitionTimeoutError,
    DriverError,
    IncompleteCommit,
    Neo4jError,
    ServiceUnavailable,
    SessionExpired,
)

from ..model.errors import ChangedError, DatabaseError, SubnomError, UnavailableError
from .endpoint import SOURCE, Endpoint

# The driver lets a few errors of its sockets through as they are.
DRIVER_ERRORS = (Neo4jError, DriverError, ConnectionError)
_CONNECTION_LOST = (ServiceUnavailable, SessionExpired, ConnectionAcquisitionTimeoutError, OSError)


def connection_lost(error: Exception) -> bool:
    """A server that is shutting down ends its transactions before its connections."""
    return isinstance(error, _CONNECTION_LOST) or (
        isinstance(error, Neo4jError) and (error.code or "").endswith("DatabaseUnavailable")
    )


def needs_restart(error: Exception) -> bool:
    """After a failed write to its log, as on a full disk, Neo4j refuses all work until it is restarted."""
    return isinstance(error, Neo4jError) and (
        "needs to be restarted" in (error.message or "") or (error.code or "").endswith("DatabaseUnavailable")
    )


def can_pass(error: Exception) -> bool:
    """Neo4j calls a lack of memory transient, but the same transaction would need as much again."""
    return isinstance(error, Neo4jError | DriverError) and error.is_retryable() and not _lacks_memory(error)


def _lacks_memory(error: Exception) -> bool:
    return isinstance(error, Neo4jError) and "Memory" in (error.code or "")


def explain_failure(error: Exception, endpoint: Endpoint) -> SubnomError:
    where = "The private Neo4j" if endpoint.private else f"Neo4j at {endpoint.uri}"
    start = endpoint.variables
    code = (error.code or "") if isinstance(error, Neo4jError) else ""
    message = (error.message if isinstance(error, Neo4jError) else None) or str(error)
    if isinstance(error, AuthError) or code.endswith(("AuthenticationRateLimit", "CredentialsExpired")):
        advice = f"Its password file is under {endpoint.home}."
        if not endpoint.private:
            advice = f"Check {start}_USERNAME and {start}_PASSWORD."
        return UnavailableError(f"{where} refused the password of {endpoint.username!r}. {advice}")
    if code.endswith("DatabaseNotFound"):
        return UnavailableError(f"{where} has no database {endpoint.database!r}. Check {start}_DATABASE.")
    if isinstance(error, ConfigurationError):
        return UnavailableError(f"{start}_URI should look like bolt://HOST:7687, not {endpoint.uri!r}.")
    if isinstance(error, IncompleteCommit):
        return UnavailableError(f"{where} went away during a write. Nothing is half-written; run this again.")
    if connection_lost(error):
        advice = "Run this again; if it still does not answer, stop it first."
        if start == SOURCE:
            advice = f"Check {start}_URI and that the server is running."
        elif not endpoint.private:
            advice = "Check NEO4J_URI and that the server is running, or unset it to use a private server."
        return UnavailableError(f"{where} does not answer. {advice}")
    if code.endswith("TransactionLogError"):
        return DatabaseError(f"{where} could not write; its disk may be full. Free space and run this again.")
    if _lacks_memory(error):
        return DatabaseError(
            f"{where} has too little memory for this, and undid it. {message.strip().splitlines()[0]}"
        )
    if start == SOURCE and code.endswith(
        ("Forbidden", "ForbiddenOnReadOnlyDatabase", "ReadOnlyAccessDatabase")
    ):
        return DatabaseError(
            f"{where} does not let {endpoint.username!r} do this. A load must be able to read and to list "
            f"constraints, and a write-back to set properties. {message.splitlines()[0]}"
        )
    if code.endswith("Forbidden"):
        return DatabaseError(
            f"{where} does not let {endpoint.username!r} do this. The user must be able to read, write and "
            f"create labels, and on first use to create constraints and indexes. {message.splitlines()[0]}"
        )
    if code.endswith("EntityNotFound"):
        return ChangedError()
    return DatabaseError(f"{where} failed: {message.strip().splitlines()[0]}")
