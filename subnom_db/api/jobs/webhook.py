"""Send a job's news to its webhook.

The news is marked as pending in the transaction that records it, and one runner at a time holds it while
it posts. Only a reply that is lost on the way can lead to a second post, which has the same key.
"""

import html
import re
from dataclasses import asdict
from typing import Any
from urllib.parse import urlsplit

from ...model.errors import InputError, LimitError
from ...model.progress import log
from ...model.runs import Delivery, JobRun
from ...store import deliveries
from ...store.connection import Store

MAX_URL_LENGTH = 2_000
_TIMEOUT_SECONDS = 10
# Discord takes 2,000 characters, counted in UTF-16, and an escape doubles one.
_SUMMARY_CHARACTERS = 900
_LINES_SHOWN = 10
# A timeout, "too early" and a rate limit. After any other 4xx, the same post would be refused again.
_PASSING_STATUSES = (408, 425, 429)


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
        delivery, error = _post(held.url, held.run)
        tried[held.run.id] = deliveries.release(store, held, delivery, error)
        if delivery == "refused":
            log.info("The webhook of job %s refused the news of run %s. %s", name, held.run.id, error)
        elif delivery == "pending":
            log.info("The news of job %s waits for its webhook. %s", name, error)
            break
    return tried


def _post(url: str, run: JobRun) -> tuple[Delivery, str | None]:
    """How it went, and why it failed. That never holds the address, which may be a secret."""
    import requests

    body = {name: value for name, value in asdict(run).items() if not name.startswith("delivery")}
    try:
        with requests.post(
            url,
            json=body | _chat_fields(run),
            headers={"Idempotency-Key": run.id},
            timeout=_TIMEOUT_SECONDS,
            allow_redirects=False,
            stream=True,
        ) as reply:
            status = reply.status_code
    except requests.Timeout:
        return "pending", f"It did not answer within {_TIMEOUT_SECONDS} seconds."
    except (requests.RequestException, ValueError) as error:
        return "pending", f"It could not be reached ({type(error).__name__})."
    if status // 100 == 2:
        return "delivered", None
    is_final = status // 100 == 4 and status not in _PASSING_STATUSES
    return "refused" if is_final else "pending", f"It answered with status {status}."


def _chat_fields(run: JobRun) -> dict[str, Any]:
    """The news in words, as Slack and Discord want it. No name in it can mention anyone or hide a link."""
    lines = [match["caption"] or match["block"] or match["vertex"] for match in run.matches[:_LINES_SHOWN]]
    summary = "\n".join([f"{run.job}: {run.message}", *lines])
    if len(summary) > _SUMMARY_CHARACTERS:
        summary = summary[:_SUMMARY_CHARACTERS] + "…"
    slack = {"text": html.escape(summary, quote=False), "mrkdwn": False}
    discord = {"content": re.sub(r"[\\*_~`|<>#\[\]]", r"\\\g<0>", summary), "allowed_mentions": {"parse": []}}
    return slack | discord
