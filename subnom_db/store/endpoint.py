"""Where a Neo4j server is, and how to sign in."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from platformdirs import user_data_path

from ..model.errors import InputError

STORE, SOURCE = "NEO4J", "SUBNOM_SOURCE"
"""How the variables start that name the store's server, and the one with the user's own data."""


def default_home() -> Path:
    return Path(os.environ.get("SUBNOM_HOME") or user_data_path("subnom-db", appauthor=False))


@dataclass(frozen=True)
class Endpoint:
    uri: str
    username: str = "neo4j"
    password: str | None = field(default=None, repr=False)
    database: str | None = None
    home: Path | None = None
    """Where a private server keeps its data."""
    variables: str = STORE
    """For messages that say which setting to check."""

    def __post_init__(self) -> None:
        if "@" in self.uri:
            start = self.variables
            raise InputError(
                f"Leave the user and password out of {start}_URI: set {start}_USERNAME and {start}_PASSWORD."
            )

    @property
    def private(self) -> bool:
        return self.home is not None

    @property
    def address(self) -> str:
        return self.uri if self.database is None else f"{self.uri} (database {self.database})"

    @classmethod
    def from_environment(cls, variables: str = STORE) -> "Endpoint | None":
        """The user's own server, if NEO4J_URI names one; or the same from the source's variables."""
        uri, username, password, database = (
            os.environ.get(f"{variables}_{name}") for name in ("URI", "USERNAME", "PASSWORD", "DATABASE")
        )
        return cls(uri, username or "neo4j", password, database or None, None, variables) if uri else None
