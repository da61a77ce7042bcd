"""The stored format's version, and its constraints and indexes."""

from ..model.errors import DatabaseError
from .connection import Store
from .statements import statements_in

SCHEMA_VERSION = 1


def ensure_schema(store: Store) -> None:
    """Refuse a store from a newer release untouched; otherwise create the rules that it lacks."""
    version, applied = next(iter(store.read("store/version")), (SCHEMA_VERSION, []))
    if version > SCHEMA_VERSION:
        raise DatabaseError(
            f"This database was written by a newer subnom-db (format {version}; this one reads up to "
            f"{SCHEMA_VERSION}). Upgrade subnom-db. Nothing was changed."
        )
    rules = statements_in("schema")
    if missing := [rule for rule in rules if rule not in (applied or [])]:
        store.transact(lambda transaction: [transaction.run(rule) for rule in missing], idempotent=True)
        store.write("store/record_version", version=SCHEMA_VERSION, rules=rules)
