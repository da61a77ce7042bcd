"""Send a job's news to its webhook.

The news is marked as pending in the transaction that records it, and one runner at a time holds it while
it posts. Only a reply that is lost on the way can lead to a second post, which has the same key.
"""

from dataclasses import asdict
from urllib.parse import urlsplit

from ...model.errors import InputError, LimitError
from ...model.progress import log
from ...model.runs import JobRun
from ...store import deliveries
from ...store.connection import Store

MAX_URL_LENGTH = 2_000
_TIMEOUT_SECONDS = 10


def check_webhook(url: str) -> str:
    if len(url) > MAX_URL_LENGTH:
        raise LimitError(f"A webhook's address can have at most {MAX_URL_LENGTH:,} characters.")
    try:
        parts = urlsplit(url)
        sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        sound = False
    if not sound or not url.isprintable() or " " in url:
        raise InputError("A webhook is an address such as https://example.org/hook.")
    return url


def deliver(store: Store, name: str, *, patient: bool) -> dict[str, JobRun]:
    """Post the pending news of a job, oldest first. Returns the runs that were tried, by id.

    A `patient` runner waits longer after each failure.
    """
    tried = {}
    while held := deliveries.hold_oldest(store, name, patient=patient):
        error = _post(held.url, held.run)
        tried[held.run.id] = deliveries.release(store, held, error)
        if error:
            log.info("The news of job %s waits for its webhook. %s", name, error)
            break
    return tried


def _post(url: str, run: JobRun) -> str | None:
    """Why it failed, if it did. That never holds the address, which may be a secret."""
    import requests

    body = {name: value for name, value in asdict(run).items() if not name.startswith("delivery")}
    headers = {"Idempotency-Key": run.id}
    try:
        with requests.post(
            url, json=body, headers=headers, timeout=_TIMEOUT_SECONDS, allow_redirects=False, stream=True
        ) as reply:
            return None if reply.status_code // 100 == 2 else f"It answered with status {reply.status_code}."
    except requests.Timeout:
        return f"It did not answer within {_TIMEOUT_SECONDS} seconds."
    except (requests.RequestException, ValueError) as error:
        return f"It could not be reached ({type(error).__name__})."
