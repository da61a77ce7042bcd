"""Reviewers' tokens. Only a hash of each is stored."""

import hashlib
from dataclasses import asdict, dataclass

from .connection import Reader, Store


@dataclass(frozen=True)
class TokenRecord:
    id: str
    """Names the token in lists. It does not sign in."""
    reviewer: str
    created: str


def write_token(store: Store, record: TokenRecord, secret: str) -> None:
    fields = asdict(record) | {"hash": _hash(secret)}
    store.transact(lambda transaction: transaction.run("tokens/create", **fields), idempotent=True)


def read_reviewer(reader: Reader, secret: str) -> str | None:
    return next((row["reviewer"] for row in reader.read("tokens/reviewer", hash=_hash(secret))), None)


def list_tokens(reader: Reader) -> list[TokenRecord]:
    return [TokenRecord(*row.values()) for row in reader.read("tokens/list")]


def delete_tokens(store: Store, id_or_reviewer: str) -> int:
    return int(store.write("tokens/delete", name=id_or_reviewer)[0]["deleted"])


def _hash(secret: str) -> str:
    # A token is 256 random bits, so it needs neither salt nor a slow hash.
    return hashlib.sha256(secret.encode()).hexdigest()
