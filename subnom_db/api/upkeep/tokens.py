"""Tokens that sign people in to the service, and the browser sessions that they start."""

import re
import secrets
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from typing import get_args

from ...model.address import check_name
from ...model.errors import ConflictError, NotFoundError
from ...model.records import now
from ...store import tokens as stored
from ...store.connection import Store
from ...store.tokens import Person, Role, TokenRecord

SESSION_LENGTH = timedelta(days=30)
_SECRET = re.compile(r"subnom_[0-9a-f]{64}")


def new_secret() -> str:
    return f"subnom_{secrets.token_hex(32)}"


def add_token(store: Store, reviewer: str, role: Role = "reviewer", *, same_person: bool = False) -> str:
    """Make a token with which one person signs in.

    Parameters
    ----------
    reviewer
        The name that their answers carry.
    role
        An "owner" can also load and drop graphs, write back, and invite others.
    same_person
        Allow a name that has a token or has answered. Whoever holds the new token can change those answers.

    Returns
    -------
    str
        The token, which cannot be read back later.

    Examples
    --------
    >>> secret = db.add_token("cleo", same_person=True)
    >>> "cleo" in [each.reviewer for each in db.tokens()]
    True
    """
    if role not in get_args(Role):
        raise NotFoundError.among("role", role, get_args(Role))
    name = check_name("reviewer", reviewer.strip())
    if (known := stored.name_in_use(store, name)) and not same_person:
        raise name_taken(known)
    record = TokenRecord(f"t{secrets.token_hex(5)}", known or name, now(), role)
    secret = new_secret()
    stored.write_token(store, record, secret)
    return secret


def name_taken(name: str) -> ConflictError:
    return ConflictError(
        f"The name {name!r} is in use, and two people with one name would share their answers. "
        "Choose another name, or set `same_person`."
    )


def tokens(store: Store) -> list[TokenRecord]:
    """Who has a token.

    Returns
    -------
    list of TokenRecord
        Each with its `id`, `reviewer` and `role`, and never the secret.

    Examples
    --------
    >>> secret = db.add_token("dara", "owner", same_person=True)
    >>> {each.role for each in db.tokens() if each.reviewer == "dara"}
    {'owner'}
    """
    return stored.list_tokens(store)


def revoke_token(store: Store, id_or_reviewer: str) -> int:
    """Revoke one token, or all of a reviewer's.

    The sessions that they started end with them. Their verdicts stay.

    Parameters
    ----------
    id_or_reviewer
        A token's id, or a reviewer's name.

    Returns
    -------
    int
        How many tokens went.

    Examples
    --------
    >>> secret = db.add_token("emil")
    >>> db.revoke_token("emil")
    1
    """
    if not (revoked := stored.delete_tokens(store, id_or_reviewer)):
        known = [name for token in tokens(store) for name in (token.id, token.reviewer)]
        raise NotFoundError.among("token or reviewer", id_or_reviewer, known)
    return revoked


def token_holder(store: Store, token: str, unstored: Mapping[str, Person]) -> Person | None:
    """Whose token this is, if anyone's. `unstored` holds further tokens, which only the caller knows."""
    return _holder(store, stored.digest(token), unstored, look_up=bool(_SECRET.fullmatch(token)))


def start_session(store: Store, token: str) -> str:
    """A secret that stands in for `token` until it expires or is ended, or the token is revoked."""
    secret, expires = new_secret(), datetime.now(UTC) + SESSION_LENGTH
    stored.write_session(store, secret, token, now(), expires.isoformat(timespec="microseconds"))
    return secret


def session_holder(store: Store, secret: str, unstored: Mapping[str, Person]) -> Person | None:
    token_digest = stored.read_session(store, secret, now()) if _SECRET.fullmatch(secret) else None
    return None if token_digest is None else _holder(store, token_digest, unstored, look_up=True)


def end_session(store: Store, secret: str) -> None:
    if _SECRET.fullmatch(secret):
        stored.delete_session(store, secret)


def _holder(store: Store, digest: str, unstored: Mapping[str, Person], *, look_up: bool) -> Person | None:
    for token, person in unstored.items():
        if secrets.compare_digest(stored.digest(token), digest):
            return person
    return stored.read_person(store, digest) if look_up else None
