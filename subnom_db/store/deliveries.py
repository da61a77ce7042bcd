"""The news that waits for a job's webhook, and the hold that lets one runner at a time send it."""

import secrets
from dataclasses import dataclass, replace

from ..model.runs import Delivery, JobRun
from .connection import Store, Transaction
from .drafts import this_writer, writer_is_gone
from .jobs import job_run

# Well above the time that one post can take.
HOLD_SECONDS = 120
_FIRST_WAIT_SECONDS, _LONGEST_WAIT_SECONDS = 10, 3_600


@dataclass(frozen=True)
class Held:
    run: JobRun
    url: str
    token: str


def hold_oldest(store: Store, name: str, *, patient: bool) -> Held | None:
    """None if nothing waits, another runner is sending, or a `patient` one must wait after a failure."""
    token = secrets.token_hex(8)

    def hold(transaction: Transaction) -> Held | None:
        transaction.run("jobs/lock", name=name)
        for row in transaction.run("jobs/oldest_pending", name=name):
            sender, seconds = row["sender"], row["silent_seconds"]
            if sender not in (None, token) and seconds < HOLD_SECONDS and not writer_is_gone(row):
                return None
            wait = min(_FIRST_WAIT_SECONDS * 2 ** row["failures"], _LONGEST_WAIT_SECONDS)
            if patient and row["failures"] and sender != token and seconds < wait:
                return None
            transaction.run("jobs/hold_delivery", id=row["run"]["id"], token=token, runner=this_writer())
            return Held(job_run(row), row["url"], token)
        return None

    return store.transact(hold, idempotent=True)


def release(store: Store, held: Held, delivery: Delivery, error: str | None) -> JobRun:
    """Record that the post succeeded, or why not."""
    store.transact(
        lambda transaction: transaction.run(
            "jobs/release_delivery", id=held.run.id, token=held.token, delivery=delivery, error=error
        ),
        idempotent=True,
    )
    return replace(held.run, delivery=delivery, delivery_error=error)
