"""Write cleaning runs out of sight, publish them, and read them back."""

from typing import Any

import msgspec
import numpy as np

from ..model.arrays import IntArray, object_array
from ..model.cleaning import Cleaning, OutlierGroup
from ..model.errors import ChangedError, NotFoundError
from ..model.packed import pack_arrays, pack_positions, unpack_arrays, unpack_positions
from ..model.progress import progress
from ..model.records import new_id
from ..model.runs import RunRecord, RunResult
from .blobs import read_blob, write_blob
from .connection import Reader, Transaction
from .drafts import Draft, confirm_published
from .native import batches
from .vertices import VertexNodes, add_nodes

_MEASURES = ("cost", "uncleaned_cost", "noise", "bound")


def new_run_id() -> str:
    return new_id("r")


def stage_run(draft: Draft, result: RunResult, positions: IntArray) -> None:
    """Write the run of the vertices at `positions` of the draft's graph, for `publish_run`."""
    found = result.cleaning
    fields = to_properties(result.run, ("settings",)) | {name: getattr(found, name) for name in _MEASURES}
    fields |= {"connectivity": found.connectivity.ravel().tolist(), "sizes": found.sizes.tolist()}
    if not draft.write("runs/stage", run=fields):
        raise ChangedError()
    columns = {"ids": result.ids, "labels": found.labels, "scores": found.scores, "reasons": found.reasons}
    nodes = VertexNodes.read(draft.store, draft.graph_key)
    assessed = np.arange(len(positions)) if nodes.native else np.flatnonzero(found.is_outlier)
    if not nodes.native:
        add_nodes(draft, result.ids[assessed])
    assess(draft, nodes, result, assessed)
    columns |= {"connectivity": found.connectivity, "traces": object_array(found.traces)}
    columns |= {name: np.array(getattr(found, name)) for name in _MEASURES}
    columns |= {
        "group_members": object_array([group.members.tolist() for group in found.groups]),
        "group_reasons": object_array([group.reason for group in found.groups]),
    }
    if found.weights is not None:
        columns["weights"] = found.weights
    if found.community_types is not None:
        columns["community_types"] = object_array(found.community_types)
    write_blob(draft, "cleaning", pack_arrays(columns))
    write_blob(draft, "outliers", pack_positions(positions[found.is_outlier]))


def assess(draft: Draft, nodes: VertexNodes, result: RunResult, rows: IntArray) -> None:
    """Link the run to the vertices in those of its rows."""
    found = result.cleaning
    with progress("Writing scores", len(rows)) as advance:
        for batch in batches(rows):
            values = {name: getattr(found, name)[batch].tolist() for name in ("labels", "scores", "reasons")}
            values |= {"ids": nodes.ids(result.ids[batch]), "run_part": result.run.part}
            if draft.write("runs/assess", vertex_part=nodes.part, **values)[0]["created"] != len(batch):
                raise ChangedError()
            advance(len(batch))


def publish_run(transaction: Transaction, run: RunRecord) -> None:
    """Call this from `Draft.publish`, after the run's hierarchy is attached."""
    if len(transaction.run("runs/publish", part=run.part)) != 1:
        raise ChangedError()


def list_runs(reader: Reader, graph: str | None = None, run_id: str | None = None) -> list[RunRecord]:
    """Newest first."""
    rows = reader.read("runs/list", graph=graph, id=run_id)
    return [msgspec.convert(from_properties(row["run"], ("settings",)), RunRecord) for row in rows]


def find_run(reader: Reader, run_id: str) -> RunRecord:
    if found := list_runs(reader, run_id=run_id):
        return found[0]
    hint = "A run goes when its graph is replaced or dropped."
    raise NotFoundError.among("run", run_id, [run.id for run in list_runs(reader)], hint)


def read_run(reader: Reader, run: RunRecord) -> RunResult:
    arrays = unpack_arrays(read_blob(reader, run.part, "cleaning"))
    confirm_published(reader, [run.part])
    groups = zip(arrays.get("group_members", ()), arrays.get("group_reasons", ()), strict=True)
    cleaning = Cleaning(
        labels=arrays["labels"],
        scores=arrays["scores"],
        reasons=arrays["reasons"],
        connectivity=arrays["connectivity"],
        **{name: arrays[name].item() for name in _MEASURES},
        degree_corrected=run.degree_corrected,
        timed_out=run.timed_out,
        traces=arrays["traces"].tolist(),
        fit=run.fit,
        groups=[OutlierGroup(np.array(members), reason) for members, reason in groups],
        weights=arrays.get("weights"),
        community_types=arrays["community_types"].tolist() if "community_types" in arrays else None,
    )
    return RunResult(run, arrays["ids"], cleaning)


def read_outliers(reader: Reader, run: RunRecord) -> IntArray:
    """Ascending positions in the whole graph."""
    return unpack_positions(read_blob(reader, run.part, "outliers"))


def to_properties(record: Any, nested: tuple[str, ...]) -> dict[str, Any]:
    """A property cannot be a map or a list of lists, so the `nested` fields become JSON text."""
    fields: dict[str, Any] = msgspec.to_builtins(record, enc_hook=lambda number: number.item())
    return fields | {name: msgspec.json.encode(fields[name]).decode() for name in nested}


def from_properties(properties: dict[str, Any], nested: tuple[str, ...]) -> dict[str, Any]:
    return properties | {name: msgspec.json.decode(properties[name]) for name in nested if name in properties}
