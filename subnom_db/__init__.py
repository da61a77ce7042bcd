"""Query by example for networks. `connect` opens the database; `nominate` and `SubSearch` need none."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .api.catalog.writing import export as export
    from .api.database import Database as Database
    from .api.database import connect as connect
    from .api.loading.files import read_graph as read_graph
    from .api.query.explain import explain as explain
    from .api.query.memory import align as align
    from .api.query.memory import expand as expand
    from .api.query.memory import nominate as nominate
    from .api.query.occurrences import occurrences as occurrences
    from .engine.deltas.protocol import Comparison as Comparison
    from .engine.deltas.registry import register_delta as register_delta
    from .engine.evaluate.curves import plot_curves as plot_curves
    from .engine.evaluate.settings import EvaluationSettings as EvaluationSettings
    from .engine.evaluate.trials import evaluate_hsbm as evaluate_hsbm
    from .engine.kernels.embedding import embed as embed
    from .engine.partition.estimate import estimate_hierarchy as estimate_hierarchy
    from .engine.review.simulate import SimulatedReviewer as SimulatedReviewer
    from .engine.review.simulate import simulate_review as simulate_review
    from .engine.review.theorem import plan as plan
    from .engine.subsearch.estimator import SubSearch as SubSearch
    from .interop.convert import as_graph as as_graph
    from .interop.outgoing import to_igraph as to_igraph
    from .interop.outgoing import to_networkx as to_networkx
    from .interop.outgoing import to_pandas as to_pandas
    from .interop.outgoing import to_polars as to_polars
    from .interop.outgoing import to_py2neo as to_py2neo
    from .interop.outgoing import to_scipy as to_scipy
    from .model.errors import SubnomError as SubnomError
    from .model.graph import Graph as Graph
    from .model.graph import Subgraph as Subgraph
    from .model.hierarchy import Hierarchy as Hierarchy
    from .model.records import Example as Example
    from .model.requests import DeltaSettings as DeltaSettings
    from .model.results import Nomination as Nomination
    from .model.results import QueryResult as QueryResult
    from .model.verdicts import Rule as Rule
    from .parallel import use_scheduler as use_scheduler

# Imported on first use, so that importing the package costs nothing.
_EXPORTS = {
    "api.catalog.writing": ["export"],
    "api.database": ["Database", "connect"],
    "api.loading.files": ["read_graph"],
    "api.query.explain": ["explain"],
    "api.query.memory": ["align", "expand", "nominate"],
    "api.query.occurrences": ["occurrences"],
    "engine.deltas.protocol": ["Comparison"],
    "model.requests": ["DeltaSettings"],
    "engine.kernels.embedding": ["embed"],
    "engine.deltas.registry": ["register_delta"],
    "engine.evaluate.curves": ["plot_curves"],
    "engine.evaluate.settings": ["EvaluationSettings"],
    "engine.evaluate.trials": ["evaluate_hsbm"],
    "engine.partition.estimate": ["estimate_hierarchy"],
    "engine.review.simulate": ["SimulatedReviewer", "simulate_review"],
    "engine.review.theorem": ["plan"],
    "engine.subsearch.estimator": ["SubSearch"],
    "interop.convert": ["as_graph"],
    "interop.outgoing": ["to_igraph", "to_networkx", "to_pandas", "to_polars", "to_py2neo", "to_scipy"],
    "model.errors": ["SubnomError"],
    "model.graph": ["Graph", "Subgraph"],
    "model.hierarchy": ["Hierarchy"],
    "model.records": ["Example"],
    "model.results": ["Nomination", "QueryResult"],
    "model.verdicts": ["Rule"],
    "parallel": ["use_scheduler"],
}
_MODULE_OF = {name: module for module, names in _EXPORTS.items() for name in names}
__all__ = sorted(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_MODULE_OF[name]}", __name__), name)


def __dir__() -> list[str]:
    return __all__
