"""Every operation of the API."""

from fastapi import APIRouter

from . import (
    catalog,
    cleaning,
    downloads,
    explanations,
    jobs,
    loading,
    own,
    people,
    queries,
    review,
    runs,
    tracking,
)

_MODULES = (
    catalog,
    loading,
    queries,
    explanations,
    review,
    tracking,
    cleaning,
    jobs,
    own,
    downloads,
    runs,
    people,
)

router = APIRouter()
for _module in _MODULES:
    router.include_router(_module.router)
