"""Estimate a hierarchy of a stored graph, and store it beside the given one."""

from collections.abc import Sequence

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
    seed: int = 0,
    depth: int | None = None,
    min_size: int = 10,
    parts: int | None = None,
    dimensions: int | None = None,
    features: Sequence[str] = (),
    coordinates: bool = False,
    without_outliers: str | None = None,
    replace: bool = False,
    discard_verdicts: bool = False,
) -> HierarchyRecord:
    """Estimate nested blocks of a graph or block, and store them as the hierarchy `GRAPH@name`.

    Parameters
    ----------
    address
        The graph or block to divide.
    name
        Of the new hierarchy.
    method, seed, depth, min_size, parts, dimensions, features, coordinates
        As in `estimate_hierarchy`.
    without_outliers
        A cleaning run, or "latest". Its outliers are left out.
    replace
        Replace a hierarchy of that name, and remove the queries on it.
    discard_verdicts
        Do so even if those queries have verdicts.

    Returns
    -------
    HierarchyRecord
        The stored hierarchy.

    Examples
    --------
    >>> db.partition("demo-brain:right", "found", depth=1).depth
    1
    >>> _ = db.drop("demo-brain@found")
    """
    address = Address.parse(address)
    sources, _ = cleaned_sources(store, [address.graph], without_outliers)
    source = sources[address.graph]
    check_hierarchy_name(store, source.record, name, replace=replace, discard_verdicts=discard_verdicts)
    scope = source.block(address)
    sources.confirm()
    if not scope.size:
        raise InputError(f"Every vertex of {address} is an outlier, so there is nothing to partition.")
    hierarchy = estimate_hierarchy(
        scope,
        method,
        seed=seed,
        depth=depth,
        min_size=min_size,
        parts=parts,
        dimensions=dimensions,
        features=features,
        coordinates=coordinates,
    )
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
