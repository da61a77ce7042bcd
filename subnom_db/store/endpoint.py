"""Where a Neo4j server is, and how to sign in."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from ..model.errors import InputError


@dataclass(frozen=True)
class Endpoint:
    uri: str
    username: str = "neo4j"
    password: str | None = field(default=None, repr=False)
    database: str | None = None
    home: Path | None = None
    """Where a private server keeps its data."""

    def __post_init__(self) -> None:
        if "@" in self.uri:
            raise InputError(
                "Leave the user and password out of NEO4J_URI: set NEO4J_USERNAME and NEO4J_PASSWORD."
            )

    @property
    def private(self) -> bool:
        return self.home is not None

    @classmethod
    def from_environment(cls) -> "Endpoint | None":
        """The user's own server, if NEO4J_URI names one."""
        if not (uri := os.environ.get("NEO4J_URI")):
            return None
        username = os.environ.get("NEO4J_USERNAME") or "neo4j"
        return cls(uri, username, os.environ.get("NEO4J_PASSWORD"), os.environ.get("NEO4J_DATABASE") or None)
