"""Who is asking, and who else may."""

from dataclasses import dataclass

from fastapi import APIRouter

from ...api.upkeep import tokens
from ...store.tokens import Role, TokenRecord
from ..context import OWNERS_ONLY, Body, Caller, Database, Page, Paging, Settings, Text

router = APIRouter(tags=["people"])


@dataclass(frozen=True)
class Me:
    reviewer: str
    role: Role
    cypher_allowed: bool


class NewToken(Body):
    reviewer: Text
    role: Role = "reviewer"


class TokenName(Body):
    token: Text


@dataclass(frozen=True)
class Invitation:
    reviewer: str
    token: str


@router.get("/me")
async def read_caller(caller: Caller, settings: Settings) -> Me:
    """Whose token this is."""
    return Me(caller.reviewer, caller.role, settings.allow_cypher)


@router.get("/tokens", dependencies=OWNERS_ONLY)
def list_tokens(store: Database, window: Paging) -> Page[TokenRecord]:
    """For owners: who has a token."""
    return window.of(tokens.tokens(store))


@router.post("/tokens", dependencies=OWNERS_ONLY)
def add_token(store: Database, body: NewToken) -> Invitation:
    """For owners: make a token, which is shown this once."""
    return Invitation(body.reviewer, tokens.add_token(store, body.reviewer, body.role))


@router.post("/tokens/revoke", status_code=204, dependencies=OWNERS_ONLY)
def revoke_token(store: Database, body: TokenName) -> None:
    """For owners: revoke a token by its id, or all of a reviewer's. Their sessions end too."""
    tokens.revoke_token(store, body.token)
