"""People's tokens, their browser sessions, and what they have seen. Only a hash of each secret is stored."""

import hashlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Literal, TypeAlias

from .connection import Reader, Store

Role: TypeAlias = Literal["reviewer", "owner"]


@dataclass(frozen=True)
class Person:
    reviewer: str
    """The name that their verdicts carry."""
    role: Role


@dataclass(frozen=True)
class TokenRecord:
    id: str
    """Names the token in lists. It does not sign in."""
    reviewer: str
    created: str
    role: Role = "reviewer"


def write_token(store: Store, record: TokenRecord, secret: str) -> None:
    fields = asdict(record) | {"hash": digest(secret)}
    store.transact(lambda transaction: transaction.run("tokens/create", **fields), idempotent=True)


def read_person(reader: Reader, token_digest: str) -> Person | None:
    return next((Person(*row) for row in reader.read("tokens/person", hash=token_digest)), None)


def name_in_use(reader: Reader, name: str) -> str | None:
    """The name as it is spelled, if in any case it has a token, a verdict or a decision on a lead."""
    return next((row["name"] for row in reader.read("tokens/name_in_use", name=name)), None)


def list_tokens(reader: Reader) -> list[TokenRecord]:
    return [TokenRecord(*row) for row in reader.read("tokens/list")]


def delete_tokens(store: Store, id_or_reviewer: str) -> int:
    return int(store.write("tokens/delete", name=id_or_reviewer)[0]["deleted"])


def write_session(store: Store, secret: str, token: str, now: str, expires: str) -> None:
    fields = {"hash": digest(secret), "token": digest(token), "now": now, "expires": expires}
    store.transact(lambda transaction: transaction.run("tokens/start_session", **fields), idempotent=True)


def read_session(reader: Reader, secret: str, now: str) -> str | None:
    """The digest of the token that started the session, unless the session has ended."""
    return next((row["token"] for row in reader.read("tokens/session", hash=digest(secret), now=now)), None)


def delete_session(store: Store, secret: str) -> None:
    hashed = digest(secret)
    store.transact(lambda transaction: transaction.run("tokens/end_session", hash=hashed), idempotent=True)


def read_visits(reader: Reader, reviewer: str) -> dict[str, list[str]]:
    """By subject, what the person has seen."""
    return {row["subject"]: row["shown"] for row in reader.read("tokens/visits", reviewer=reviewer)}


def write_visit(store: Store, reviewer: str, subject: str, shown: Sequence[str]) -> None:
    store.write("tokens/visit", reviewer=reviewer, subject=subject, shown=list(shown))


def digest(secret: str) -> str:
    # A secret is 256 random bits, so it needs neither salt nor a slow hash.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
