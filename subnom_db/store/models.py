"""Fitted models, saved by name: a kind, a line for people, and bytes that only their maker reads."""

from dataclasses import dataclass

from ..model.address import check_name
from ..model.errors import ConflictError, InputError, LimitError, NotFoundError
from .connection import Reader, Store, Transaction

MAX_MODEL_BYTES = 16 * 2**20


@dataclass(frozen=True)
class ModelRecord:
    name: str
    kind: str
    summary: str
    created: str


def save_model(
    store: Store, name: str, kind: str, data: bytes, *, summary: str = "", replace: bool = False
) -> None:
    """Save in one transaction. `replace` overwrites a model of the same kind, never one of another."""
    check_name("model", name)
    if len(data) > MAX_MODEL_BYTES:
        raise LimitError(f"A model can take at most {MAX_MODEL_BYTES // 2**20} MiB.")

    def write(transaction: Transaction) -> None:
        _check_free(name, kind, transaction.run("models/claim", name=name)[0]["kind"], replace)
        transaction.run("models/write", name=name, kind=kind, summary=summary, data=data)

    store.transact(write, idempotent=replace)


def check_model_name(reader: Reader, name: str, kind: str, *, replace: bool = False) -> None:
    """Refuse now what `save_model` would refuse after a long fit."""
    check_name("model", name)
    for row in reader.read("models/read", name=name):
        _check_free(name, kind, row["kind"], replace)


def read_model(reader: Reader, name: str, kind: str) -> bytes:
    rows = reader.read("models/read", name=name)
    if not rows:
        raise NotFoundError.among(kind, name, (model.name for model in list_models(reader, kind)))
    if rows[0]["kind"] != kind:
        raise InputError(f"{name!r} is a {rows[0]['kind']}, not a {kind}.")
    return bytes(rows[0]["data"])


def list_models(reader: Reader, kind: str | None = None) -> list[ModelRecord]:
    return [ModelRecord(*row.values()) for row in reader.read("models/list", kind=kind)]


def delete_model(store: Store, name: str) -> None:
    if not store.write("models/delete", name=name)[0]["deleted"]:
        raise NotFoundError.among("model", name, (model.name for model in list_models(store)))


def _check_free(name: str, kind: str, taken_by: str | None, replace: bool) -> None:
    if taken_by is not None and not (replace and taken_by == kind):
        advice = "Set `replace` to overwrite it" if taken_by == kind else "Choose another name"
        raise ConflictError(f"A {taken_by} called {name!r} exists. {advice}.")
