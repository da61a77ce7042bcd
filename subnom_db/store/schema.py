"""The stored format's version, its constraints and indexes, and the way up from earlier versions."""

from ..model.errors import DatabaseError
from .driver import Connection
from .statements import statements_in

SCHEMA_VERSION = 2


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
    if version < 2:
        _migrate_to_2(store)
    if missing or version < SCHEMA_VERSION:
        store.write("store/record_version", version=SCHEMA_VERSION, rules=rules)


def _migrate_to_2(store: Connection) -> None:
    """Each step can be repeated, and leaves what is already in the new format alone."""
    from .reddit_migration import hide_profile_names

    store.write("models/mend_times")
    hide_profile_names(store)
