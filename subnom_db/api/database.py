"""Every use case as a method of one object."""

from os import PathLike
from pathlib import Path

from ..model.errors import InputError
from ..store.connection import Store
from ..store.endpoint import SOURCE, Endpoint
from ..store.private.server import PrivateServer
from .catalog import dropping, finding
from .catalog import export as _export
from .catalog import listing as catalog
from .catalog import schema as _schema
from .jobs import clean as _clean
from .jobs import runner as _jobs
from .loading import behind, saving, snapshot
from .loading import files as load
from .loading import partition as _partition
from .loading import refresh as _refresh
from .loading import unpack as _unpack
from .measure import evaluate as _evaluate
from .measure import learn as _learn
from .measure import simulate as _simulate
from .own import nodes as own_nodes
from .own import write_back as _write_back
from .query import examples
from .query import explain as _explain
from .query import nominate as _nominate
from .query import rules as _rules
from .query.background import finish
from .query.occurrences import stored_occurrences
from .reddit import decisions as reddit_decisions
from .reddit import load as reddit_load
from .reddit import network as reddit_network
from .reddit import track as reddit_track
from .reddit import unload as reddit_unload
from .review import again
from .review import tables as review_import
from .review import verdicts as _review
from .upkeep import backup as _backup
from .upkeep import check as _check
from .upkeep import tokens as _tokens


class Database(Store):
    """A subnom-db database. Each method is the function of that name in `subnom_db.api`."""

    load_graph = load.load_graph
    load_connectome = load.load_connectome
    load_cypher = snapshot.load_cypher
    load_reddit = reddit_load.load_reddit
    refresh = _refresh.refresh
    is_behind = behind.is_behind
    browse = own_nodes.browse
    write_back = _write_back.write_back
    take_back = _write_back.take_back
    write_backs = _write_back.write_backs
    save_graph = saving.save_graph
    simulate = _simulate.simulate
    export = _export.export

    graphs = catalog.graphs
    graph = catalog.graph
    schema = _schema.schema
    set_captions = _schema.set_captions
    blocks = catalog.blocks
    find_blocks = finding.find_blocks
    queries = catalog.queries
    show = catalog.show
    dependents = dropping.dependents
    drop = dropping.drop

    partition = _partition.partition
    cypher_examples = examples.cypher_examples
    nominate = _nominate.nominate
    nominate_each = _nominate.nominate_each
    occurrences = stored_occurrences
    expand = _nominate.expand
    align = _nominate.align
    rerun = _nominate.rerun
    rules = _rules.rules
    explain = _explain.explain_query
    evaluate = _evaluate.evaluate
    learn = _learn.learn
    deltas = _learn.deltas
    models = _learn.models
    remove_model = _learn.remove_model

    review = _review.review
    next_question = _review.next_question
    verdict = _review.verdict
    undo = _review.undo
    verdicts = _review.verdicts
    import_verdicts = review_import.import_verdicts
    reviewers = _review.reviewers
    set_rule = _review.set_rule
    review_automatically = _review.review_automatically
    nominate_confirmed = again.nominate_confirmed
    rerun_reviewed = again.rerun_reviewed

    track = reddit_track.track
    changes = reddit_track.changes
    preview_reddit = reddit_load.preview_reddit
    unload = reddit_unload.unload
    sweep = reddit_track.sweep
    watch = reddit_track.watch
    unwatch = reddit_track.unwatch
    watchlist = reddit_track.watchlist
    decide_lead = reddit_decisions.decide_lead
    lineage = reddit_decisions.lineage
    activity = reddit_track.activity
    unpack = _unpack.unpack
    train_network = reddit_network.train_network

    clean = _clean.clean
    runs = _clean.runs
    show_run = _clean.show_run
    plot_run = _clean.plot_run
    add_job = _jobs.add_job
    change_job = _jobs.change_job
    job = _jobs.job
    jobs = _jobs.jobs
    job_history = _jobs.job_history
    remove_job = _jobs.remove_job
    run_jobs = _jobs.run_jobs
    run_jobs_forever = _jobs.run_jobs_forever

    add_token = _tokens.add_token
    tokens = _tokens.tokens
    revoke_token = _tokens.revoke_token
    check = _check.check
    backup = _backup.backup
    restore = _backup.restore

    def close(self) -> None:
        """Let any search that a verdict began finish, and close the connection.

        Examples
        --------
        >>> connect().close()
        """
        finish(store=self)
        super().close()


def connect(
    uri: str | None = None,
    *,
    username: str = "neo4j",
    password: str | None = None,
    database: str | None = None,
    home: str | PathLike[str] | None = None,
    source: str | None = None,
    source_username: str = "neo4j",
    source_password: str | None = None,
    source_database: str | None = None,
) -> Database:
    """Open a database. Nothing connects, and no server starts, until it is used.

    Parameters
    ----------
    uri, username, password, database
        A Neo4j server to keep the store in.
    home
        The folder of a private server to keep it in. With neither, it is where `subnom` would look.
    source, source_username, source_password, source_database
        Another server or database that holds your own data. It is only read, until you ask for a write-back.
        By default it is the one at SUBNOM_SOURCE_URI, or else the store's own.

    Returns
    -------
    Database
        Close it, or use it in a `with` statement.

    Examples
    --------
    >>> import subnom_db
    >>> with subnom_db.connect() as other:
    ...     other.check()
    []
    """
    if uri is not None and home is not None:
        raise InputError("Give a server's uri or a private server's home, not both.")
    own_data = None
    if source is not None:
        own_data = Endpoint(source, source_username, source_password, source_database, variables=SOURCE)
    if uri is not None:
        endpoint = Endpoint(uri, username, password, database)
        return Database(lambda: endpoint, own_data)
    return Database(None if home is None else PrivateServer(Path(home)).start, own_data)
