"""The stored format's version, its constraints and indexes, and the way up from earlier versions."""

from ..model.errors import DatabaseError
from .driver import Connection, Transaction
from .statements import statements_in

SCHEMA_VERSION = 3


def ensure_schema(store: Connection) -> None:
    """Refuse a store from a newer release untouched; otherwise bring it up to date."""
    version, applied = next(iter(store.read("store/version")), (SCHEMA_VERSION, []))
    if version > SCHEMA_VERSION:
        raise DatabaseError(
            f"This database was written by a newer subnom-db (format {version}; this one reads up to "
            f"{SCHEMA_VERSION}). Upgrade subnom-db. Nothing was changed."
        )
    rules = statements_in("schema")
    if missing := [rule for rule in rules if rule not in (applied or [])]:
        store.transact(lambda transaction: [transaction.run(rule) for rule in missing], idempotent=True)

    def record(transaction: Transaction) -> None:
        # The lock keeps a second process waiting. The migration itself commits in batches, beside it.
        for (locked,) in transaction.run("store/lock") if version < SCHEMA_VERSION else ():
            from .migration import migrate

            if locked < SCHEMA_VERSION:
                migrate(store, locked)
        transaction.run("store/record_version", version=SCHEMA_VERSION, rules=rules)

    if missing or version < SCHEMA_VERSION:
        store.transact(record, idempotent=True)
