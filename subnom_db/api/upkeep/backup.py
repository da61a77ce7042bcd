"""Save everything to one file, and bring it back on any server."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from ...model.files import writing
from ...model.progress import progress
from ...model.records import now
from ...store.backup import Catalog, read_store
from ...store.backup_file import Header, write_backup
from ...store.connection import Store
from ...store.restore import restore_store
from ...store.schema import SCHEMA_VERSION
from ..sources.stored import again_if_replaced


@dataclass(frozen=True)
class BackupContents:
    graphs: int
    queries: int
    verdicts: int
    models: int
    jobs: int


@again_if_replaced
def backup(store: Store, path: str | PathLike[str], *, replace: bool = False) -> BackupContents:
    """Write all that is stored, as it was at one moment, to a file that only its owner can read.

    Parameters
    ----------
    path
        The file. Your own nodes, tokens and browser sessions are not in it.
    replace
        Write over a file that is there.

    Returns
    -------
    BackupContents
        How many graphs, queries, verdicts, models and jobs it holds.

    Examples
    --------
    >>> db.backup("all.subnom").graphs == len(db.graphs())
    True
    """
    with writing(Path(path), replace=replace) as (stand_in,), progress("Backing up") as advance:
        stand_in.chmod(0o600)
        catalog, chunks = read_store(store, advance)
        with stand_in.open("wb") as file:
            write_backup(file, Header(SCHEMA_VERSION, now()), chunks)
    return _contents(catalog)


def restore(
    store: Store, path: str | PathLike[str], *, replace: bool = False, discard_verdicts: bool = False
) -> BackupContents:
    """Add all of a backup to the store, or nothing. Graphs, models and jobs of other names stay.

    Parameters
    ----------
    path
        A file that `backup` wrote, in this release or an earlier one.
    replace, discard_verdicts
        Whether it may take the place of what has the same name, and of queries that have verdicts.

    Returns
    -------
    BackupContents
        How many graphs, queries, verdicts, models and jobs were restored.

    Examples
    --------
    >>> saved = db.backup("before.subnom")
    >>> db.restore("before.subnom", replace=True, discard_verdicts=True) == saved
    True
    """
    with progress("Restoring") as advance:
        return _contents(
            restore_store(store, Path(path), advance, replace=replace, discard_verdicts=discard_verdicts)
        )


def _contents(catalog: Catalog) -> BackupContents:
    labels = ("SubnomGraph", "SubnomQuery", "SubnomVerdict", "SubnomModel", "SubnomJob")
    return BackupContents(*(len(catalog.labelled(label)) for label in labels))
