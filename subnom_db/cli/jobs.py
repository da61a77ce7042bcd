"""`jobs add`, `list`, `run`, `history` and `remove`."""

import signal
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, fields
from datetime import datetime
from typing import Any, get_args
from zoneinfo import ZoneInfo

import click

from ..api.jobs import runner as api
from ..api.jobs.planning import plan_job, store_job
from ..model.cleaning import CleanRequest
from ..model.runs import Job, JobRun, Status
from ..model.text import counted
from .clean import first_few
from .options import address_argument, open_store, query_id, scheduler_option
from .output import format_option, print_json, print_rows
from .query_options import request_options
from .terminal import note

_JOB_COLUMNS = ("name", "kind", "address", "cron", "timezone", "due", "overdue", "last_status")
_RUN_COLUMNS = [field.name for field in fields(JobRun)]
_RUN_TABLE = ("job", "started", "status", "run", "query", "new_outliers", "drift", "delivery", "message")


@click.group()
def jobs() -> None:
    """Schedule cleanings, standing queries and Reddit watchlists."""


@jobs.command()
@click.argument("name")
@address_argument(required=False)
@click.option(
    "--cron", required=True, metavar="EXPRESSION", help="When to run, such as '0 3 * * *' or @daily."
)
@click.option("--timezone", default="UTC", show_default=True, help="Of the expression, such as Europe/Paris.")
@click.option("--now", "due_now", is_flag=True, help="Make the first run due at once.")
@click.option("--replace", is_flag=True, help="Change the job of this name, and keep its history.")
@click.option(
    "--watch",
    multiple=True,
    metavar="SUBREDDIT",
    help="Track this instead of the graph's watchlist. Repeatable.",
)
@click.option(
    "--query",
    metavar="QUERY",
    callback=query_id,
    help="Ask this stored query again, and report its new matches.",
)
@click.option("--refresh", is_flag=True, help="First bring the graph up to date from its Cypher or files.")
@click.option("--webhook", metavar="URL", help="Post the news there as JSON. '' removes it from a job.")
@request_options(CleanRequest)
def add(
    name: str, address: str | None, cron: str, replace: bool, webhook: str | None, **options: Any
) -> None:
    """Store a job that cleans ADDRESS, goes through its Reddit watchlist, or asks a --query again.

    Nothing runs by itself: call `subnom jobs run` from cron, systemd or Kubernetes, or add --forever to it.
    """
    if (address is None) == (options["query"] is None):
        raise click.UsageError("Give either an ADDRESS or --query.")
    store = open_store()
    job = store_job(store, plan_job(store, name, address, cron, **options), replace=replace, webhook=webhook)
    note(f"Job {job.name} is due at {_local_due(job)}. `subnom jobs run` does what is due.")


@jobs.command("list")
@format_option
def list_jobs(output_format: str) -> None:
    """List jobs, with when each is next due."""
    rows = [asdict(job) | {"due": _local_due(job)} for job in api.jobs(open_store())]
    columns = (*_JOB_COLUMNS, "settings", "subreddits", "query", "refresh", "has_webhook")
    print_rows(rows, columns, output_format, table_columns=_JOB_COLUMNS)
    if overdue := [row["name"] for row in rows if row["overdue"]]:
        note(f"Overdue, as no runner is up: {', '.join(overdue)}. Start `subnom jobs run --forever`.")


@jobs.command()
@click.argument("names", nargs=-1)
@click.option("--now", "even_if_early", is_flag=True, help="Run jobs that are not due yet, too.")
@click.option("--forever", is_flag=True, help="Stay up, and run each job when it comes due.")
@scheduler_option
@format_option
def run(names: tuple[str, ...], even_if_early: bool, forever: bool, output_format: str) -> None:
    """Run the jobs that are due, or those among NAMES, and exit with 1 if any failed.

    Any number of runners can share a database.
    """
    if forever and even_if_early:
        raise click.UsageError("--now and --forever do not go together.")
    # systemd and Kubernetes stop a process this way, and the job in hand should be freed at once.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    store = open_store()
    if forever:
        with suppress(KeyboardInterrupt):
            for ended in api.run_jobs_forever(store, names):
                if output_format == "json":
                    print_json(ended)
                else:
                    _print_runs([ended], output_format)
        return
    done = api.run_jobs(store, names, even_if_early=even_if_early)
    if done or output_format != "table":
        _print_runs(done, output_format)
    if not done:
        note("No job is both due and free. `subnom jobs list` says when each is due.")
    if failed := [each for each in done if each.status == "failed"]:
        causes = " ".join(f"{each.job}: {each.message}" for each in failed)
        raise click.ClickException(f"{counted(len(failed), 'job')} failed. {causes}")


@jobs.command()
@click.argument("name", required=False)
@click.option("--limit", type=click.IntRange(1), default=50, show_default=True, help="How many runs to show.")
@click.option(
    "--status", "statuses", type=click.Choice(get_args(Status)), multiple=True, help="Show only these."
)
@format_option
def history(name: str | None, limit: int, statuses: tuple[Status, ...], output_format: str) -> None:
    """Show the runs of a job, or of all, newest first, with what was new in each."""
    _print_runs(api.job_history(open_store(), name, limit=limit, statuses=statuses), output_format)


@jobs.command()
@click.argument("name")
def remove(name: str) -> None:
    """Remove a job and its history. Its cleaning runs stay with their graph."""
    api.remove_job(open_store(), name)
    note(f"Removed job {name}.")


def _local_due(job: Job) -> str:
    return datetime.fromisoformat(job.due).astimezone(ZoneInfo(job.timezone)).isoformat(timespec="seconds")


def _print_runs(runs: Sequence[JobRun], output_format: str) -> None:
    rows = [asdict(each) | (_for_table(each) if output_format == "table" else {}) for each in runs]
    shown = [name for name in _RUN_TABLE if not rows or any(row[name] for row in rows)]
    print_rows(rows, _RUN_COLUMNS, output_format, table_columns=shown)


def _for_table(run: JobRun) -> dict[str, Any]:
    return {
        "started": datetime.fromisoformat(run.started).isoformat(timespec="seconds"),
        "new_outliers": first_few(run.new_outliers),
        "drift": None if run.drift is None else f"{run.drift:.3g}",
    }
