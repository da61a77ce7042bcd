"""Results as files."""

import re
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import quote
from zipfile import ZIP_DEFLATED, ZipFile

from fastapi import APIRouter, Query, Response
from fastapi.responses import FileResponse, StreamingResponse
from starlette.background import BackgroundTask

from ...api.catalog import listing as catalog
from ...api.catalog.export import export, export_rows, members_as_csv
from ...api.jobs import clean
from ...api.reddit import track as reddit_track
from ...api.review.verdicts import verdicts
from ...api.sources.stored import open_source
from ...model.errors import InputError
from ...model.limits import MAX_NOMINATIONS
from ...model.verdicts import VERDICT_COLUMNS
from ...store.connection import Store
from ..context import AllRuns, Database, Settings, Text
from ..pages.naming import Naming
from .queries import in_turns, occurrences_of

TableFormat = Annotated[Literal["csv", "xlsx"], Query(alias="format")]
_FILE: dict[int | str, dict[str, Any]] = {200: {"content": {"application/octet-stream": {}}}}

_MAX_TITLE_LENGTH = 80

router = APIRouter(prefix="/downloads", tags=["downloads"], responses=_FILE)


@router.get("/graph")
async def download_graph(
    store: Database,
    runs: AllRuns,
    address: Text,
    without_outliers: Annotated[Text | None, Query(description="The id of a cleaning.")] = None,
    suffix: Annotated[Literal["graphml", "gexf", "csv", "xlsx"], Query(alias="format")] = "graphml",
) -> Response:
    """A graph or block, whole or cleaned. As CSV, its tables come in a zip."""
    write = partial(export, store, address, without_outliers=without_outliers)
    return await runs.complete(
        lambda: _download(address + " cleaned" * bool(without_outliers), suffix, write)
    )


@router.get("/ranking")
async def download_ranking(
    store: Database,
    runs: AllRuns,
    query: Text,
    suffix: Annotated[Literal["csv", "xlsx", "graphml"], Query(alias="format")] = "csv",
    table: Annotated[
        Literal["members", "relationships"] | None,
        Query(description="As CSV, a row for each of these instead."),
    ] = None,
) -> Response:
    """All of a query's nominations or pairs. A workbook also holds their members, edges and verdicts."""
    wanted = table if suffix == "csv" else None

    def write(path: Path) -> Sequence[Path]:
        files = export(store, query, path.with_stem("all"), top=MAX_NOMINATIONS)
        for file in files:
            if wanted is None or file.stem == f"all_{wanted}":
                return [file.replace(path)]
        raise InputError(
            f"This ranking has no table of {wanted}: it is not of subgraphs, or they are too large."
        )

    return await runs.complete(lambda: _download(f"{_title(store, query)} {wanted or ''}", suffix, write))


@router.get("/occurrences")
async def download_occurrences(store: Database, settings: Settings, runs: AllRuns, query: Text) -> Response:
    """Every exact occurrence of a query's examples, however many, as CSV with a row for each member."""

    def start() -> tuple[str, Iterator[bytes]]:
        record = catalog.show(store, query, top=1).query
        found = occurrences_of(store, settings, record)
        return _title(store, query), members_as_csv(found, open_source(store, record.graph).host)

    title, pieces = await runs.complete(start)
    headers = {"Content-Disposition": f"attachment; filename*=utf-8''{quote(_stem(title))}.csv"}
    return StreamingResponse(
        await in_turns(runs, pieces), media_type="application/octet-stream", headers=headers
    )


@router.get("/verdicts")
async def download_verdicts(
    store: Database, runs: AllRuns, query: Text, suffix: TableFormat = "csv"
) -> Response:
    """A query's history of answers."""
    return await runs.complete(
        lambda: _rows(
            f"{_title(store, query)} answers",
            suffix,
            list(map(vars, verdicts(store, query))),
            VERDICT_COLUMNS,
        )
    )


@router.get("/outliers")
async def download_outliers(
    store: Database, runs: AllRuns, cleaning: Text, everyone: bool = False, suffix: TableFormat = "csv"
) -> Response:
    """A cleaning's outliers, worst first, or with `everyone` each vertex and its community."""

    def work() -> Response:
        result = clean.show_run(store, cleaning)
        rows, host = result.rows(), open_source(store, result.run.graph).host
        if host.caption_name or host.captions:
            places = (host.position_of.get(row["vertex"]) for row in rows)
            rows = [
                row | {"shown_as": None if at is None else host.caption(at)}
                for row, at in zip(rows, places, strict=True)
            ]
        wanted = [row for row in rows if everyone or row["outlier"]]
        return _rows(
            f"{result.run.address} {'communities' if everyone else 'outliers'}", suffix, wanted, list(rows[0])
        )

    return await runs.complete(work)


@router.get("/leads")
async def download_leads(
    store: Database, runs: AllRuns, graph: Text, subreddit: Text, suffix: TableFormat = "csv"
) -> Response:
    """Where a subreddit's people may have gone."""

    def work() -> Response:
        rows = [lead.row() for lead in reddit_track.track(store, graph, subreddit).leads]
        return _rows(
            f"{subreddit} leads", suffix, rows, list(rows[0]) if rows else ["subreddit", "successor"]
        )

    return await runs.complete(work)


def _title(store: Store, query: str) -> str:
    return Naming(store, catalog.show(store, query, top=1).query).title[:_MAX_TITLE_LENGTH]


def _rows(name: str, suffix: str, rows: Sequence[dict[str, Any]], columns: Sequence[str]) -> Response:
    return _download(name, suffix, lambda path: export_rows(rows, columns, path))


def _stem(name: str) -> str:
    return re.sub(r"\W+", "-", name).encode()[:200].decode(errors="ignore").strip("-") or "subnom"


def _download(name: str, suffix: str, write: Callable[[Path], Sequence[Path]]) -> Response:
    folder = Path(tempfile.mkdtemp(prefix="subnom-download-"))
    stem = _stem(name)
    try:
        sent, *more = written = write(folder / f"{stem}.{suffix}")
        if more:
            with ZipFile(sent := folder / f"{stem}.zip", "w", ZIP_DEFLATED, compresslevel=1) as archive:
                for path in written:
                    archive.write(path, path.name)
    except BaseException:
        shutil.rmtree(folder)
        raise
    tidy = BackgroundTask(shutil.rmtree, folder)
    return FileResponse(sent, media_type="application/octet-stream", filename=sent.name, background=tidy)
