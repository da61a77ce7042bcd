"""Tokens that sign reviewers in to the service."""

import re
import secrets

from ...model.address import check_name
from ...model.errors import NotFoundError
from ...model.records import now
from ...store.connection import Store
from ...store.tokens import TokenRecord, delete_tokens, list_tokens, read_reviewer, write_token

_SECRET = re.compile(r"subnom_[0-9a-f]{64}")


def new_secret() -> str:
    return f"subnom_{secrets.token_hex(32)}"


def add_token(store: Store, reviewer: str) -> str:
    """A new token for `reviewer`. It cannot be read back later."""
    record = TokenRecord(f"t{secrets.token_hex(5)}", check_name("reviewer", reviewer.strip()), now())
    secret = new_secret()
    write_token(store, record, secret)
    return secret


def tokens(store: Store) -> list[TokenRecord]:
    return list_tokens(store)


def revoke_token(store: Store, id_or_reviewer: str) -> int:
    """Revoke one token, or all of a reviewer's, and return how many went. Their verdicts stay."""
    if not (revoked := delete_tokens(store, id_or_reviewer)):
        known = [name for token in list_tokens(store) for name in (token.id, token.reviewer)]
        raise NotFoundError.among(
            "token or reviewer", id_or_reviewer, known, "`subnom tokens list` lists them."
        )
    return revoked


def reviewer_of(store: Store, secret: str) -> str | None:
    """Whose token this is, if anyone's."""
    return read_reviewer(store, secret) if _SECRET.fullmatch(secret) else None
