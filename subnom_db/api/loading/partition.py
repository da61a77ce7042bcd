"""Estimate a hierarchy of a stored graph, and store it beside the given one."""

from typing import Any

from ...engine.partition.estimate import estimate_hierarchy
from ...model.address import Address
from ...model.errors import InputError
from ...model.progress import log
from ...model.records import HierarchyRecord
from ...model.text import counted
from ...store.connection import Store
from ..sources.outliers import cleaned_sources
from ..sources.stored import again_if_replaced
from .saving import check_hierarchy_name, save_hierarchy


@again_if_replaced
def partition(
    store: Store,
    address: str | Address,
    name: str,
    method: str = "default",
    *,
    without_outliers: str | None = None,
    replace: bool = False,
    discard_verdicts: bool = False,
    **settings: Any,
) -> HierarchyRecord:
    """Store the estimated blocks of `address` as `GRAPH@name`. `settings` go to `estimate_hierarchy`."""
    address = Address.parse(address)
    sources, _ = cleaned_sources(store, [address.graph], without_outliers)
    source = sources[address.graph]
    check_hierarchy_name(store, source.record, name, replace=replace, discard_verdicts=discard_verdicts)
    scope = source.block(address)
    sources.confirm()
    if not scope.size:
        raise InputError(f"Every vertex of {address} is an outlier, so there is nothing to partition.")
    hierarchy = estimate_hierarchy(scope, method, **settings)
    record = save_hierarchy(
        store,
        source.record,
        name,
        scope.host,
        hierarchy,
        method=method,
        replace=replace,
        discard_verdicts=discard_verdicts,
    )
    log.info(
        "Stored %s: %s in %s at the top level, %s deep.",
        Address(address.graph, name),
        counted(scope.size, "vertex", "vertices"),
        counted(len(hierarchy.children()), "block"),
        counted(hierarchy.depth, "level"),
    )
    return record
