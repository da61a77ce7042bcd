"""Every page."""

from fastapi import APIRouter

from . import cleaning, compare, jobs, owner, pictures, ranking, reference, review, search, session, watchlist

_MODULES = session, search, owner, ranking, compare, review, watchlist, cleaning, jobs, pictures, reference

router = APIRouter()
for _module in _MODULES:
    router.include_router(_module.router)
