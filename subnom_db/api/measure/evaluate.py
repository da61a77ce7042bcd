"""Measure nominations on stored graphs whose matching blocks are known."""

from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path

from ...engine.evaluate.results import Evaluation
from ...engine.evaluate.settings import AutomaticReviewer, EvaluationSettings
from ...engine.evaluate.tasks import paired_task
from ...engine.evaluate.trials import evaluate_task, pooled
from ...model.address import Address, natural_order
from ...model.errors import InputError
from ...model.graph import Subgraph
from ...model.verdicts import Rule
from ...store.connection import Store
from ..sources.source import Source
from ..sources.stored import StoredSources, again_if_replaced
from .learn import read_pairs

Addresses = str | Address | Sequence[str | Address]


def evaluate(
    store: Store,
    parents: Addresses,
    scopes: Addresses,
    *,
    pairs: Iterable[tuple[str, str]] | str | PathLike[str] | None = None,
    min_size: int = 1,
    deltas: Sequence[str] = ("default",),
    blocks: str = "given",
    level: int = 1,
    parts: int | None = None,
    append_coordinates: bool = False,
    vertices: bool = False,
    features: Sequence[str] = (),
    use_coordinates: bool = True,
    top: Sequence[int] = (1, 5),
    threshold: float = 0.5,
    closest: bool = False,
    top_vertices: int | None = None,
    budgets: Sequence[int] = (),
    rules: Sequence[Rule | str] = ("bayes",),
    theta: float = 1.0,
    gamma: float = 0.0,
    reviewer: AutomaticReviewer | None = None,
    repeats: int = 1,
    seed: int = 0,
) -> Evaluation:
    """Take each block under a parent as the example, and look for its match in the scope. Nothing is stored.

    Parameters
    ----------
    parents, scopes
        Where the examples are, and where their matches are. Several of each, such as one for each scan, are
        pooled.
    pairs
        Which names match, or a table of them. By default a match has the example's name.
    min_size
        Skip pairs in which a block has fewer vertices.
    deltas
        The Δs to compare.
    blocks
        The candidates: "given" for the true blocks, a partition method, or "grown" for those found by search.
    level
        How deep to cut an estimated hierarchy.
    parts
        For the mixture methods: the number of top-level blocks.
    append_coordinates
        Whether the partition method sees coordinates.
    vertices
        Rank vertices instead of blocks.
    features
        Vertex properties to compare.
    use_coordinates
        Whether the Δs see coordinates.
    top
        The list lengths for top-k and for the loss.
    threshold
        A candidate is right if its Jaccard distance to a true block is at most this.
    closest
        For ranks, take the candidate closest to a true block as right, however far it is.
    top_vertices
        How many vertices the vertex share looks at. By default, as many as are wanted.
    budgets
        Also score the first Δ after a review of each of these numbers of questions.
    rules
        The review rules to compare.
    theta
        The simulated reviewer's chance of a yes where that is right.
    gamma
        Its chance of a yes where that is wrong.
    reviewer
        Answers in its place. It takes the example and a vertex id.
    repeats
        How many reviews of each query to average.
    seed
        Fixes whatever is random.

    Returns
    -------
    Evaluation
        Each measure of each scheme, beside chance and size alone: see its `rows` and `estimate`.

    Examples
    --------
    >>> evaluation = db.evaluate("demo-brain:left", "demo-brain:right", deltas=["size"])
    >>> evaluation.estimate("size", "top 1").mean > evaluation.estimate("chance", "top 1").mean
    True

    References
    ----------
    Al-Qadhi, Priebe, Helm and Lyzinski (2022), "Subgraph nomination: query by example subgraph retrieval in
    networks", Definitions 2.6 and 2.7.
    """
    chosen = EvaluationSettings(
        deltas=deltas,
        blocks=blocks,
        level=level,
        parts=parts,
        append_coordinates=append_coordinates,
        vertices=vertices,
        features=tuple(features),
        use_coordinates=use_coordinates,
        top=top,
        threshold=threshold,
        closest=closest,
        top_vertices=top_vertices,
        budgets=budgets,
        rules=rules,
        theta=theta,
        gamma=gamma,
        reviewer=reviewer,
        repeats=repeats,
        seed=seed,
    )
    firsts, seconds = _addresses(parents), _addresses(scopes)
    if not firsts or len(firsts) != len(seconds):
        raise InputError("Give one scope for each parent of examples.")
    known = read_pairs(Path(pairs)) if isinstance(pairs, str | PathLike) else pairs
    listed = None if known is None else list(known)
    return pooled(
        _evaluate_one(store, parent, scope, listed, min_size, chosen)
        for parent, scope in zip(firsts, seconds, strict=True)
    )


@again_if_replaced
def _evaluate_one(
    store: Store,
    parent: Address,
    scope: Address,
    pairs: list[tuple[str, str]] | None,
    min_size: int,
    settings: EvaluationSettings,
) -> Evaluation:
    sources = StoredSources(store)
    source = sources[scope.graph]
    examples, blocks = _blocks_under(sources[parent.graph], parent), _blocks_under(source, scope)
    if pairs is not None:
        pairs = [(_name_under(parent, example), _name_under(scope, match)) for example, match in pairs]
    task = paired_task(examples, source.block(scope), blocks, pairs, min_size)
    sources.confirm()
    return evaluate_task(task, settings, source.delta)


def _addresses(given: Addresses) -> list[Address]:
    return [Address.parse(one) for one in ([given] if isinstance(given, str | Address) else given)]


def _blocks_under(source: Source, parent: Address) -> list[Subgraph]:
    if not source.has_blocks(parent):
        raise InputError(f"{parent} has no blocks under it, so there is no truth to measure against.")
    paths = sorted(source.level(parent, len(parent.path) + 1).paths(), key=natural_order)
    return source.blocks(parent.hierarchy, paths)


def _name_under(parent: Address, text: str) -> str:
    """The name of a block that was written by name or by address."""
    prefix = str(parent.at((*parent.path, "")))
    return Address.parse(text).path[-1] if text.startswith(prefix) and text != prefix else text
