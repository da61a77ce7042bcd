"""Loaders and writers, which install beside the package and are found through entry points."""

from functools import cache
from typing import Any

from ...model.errors import NotFoundError


@cache
def loader(name: str) -> Any:
    from importlib.metadata import entry_points

    offered = entry_points(group="subnom_db.loaders")
    if name not in offered.names:
        raise NotFoundError.among("loader", name, offered.names, "Install subnom-db again.")
    return offered[name].load()
