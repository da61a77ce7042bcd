"""Writing files whole or not at all."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import ConflictError, InputError


@contextmanager
def writing(*paths: Path, replace: bool) -> Iterator[list[Path]]:
    """Yield a stand-in for each path, which takes its place once all are written."""
    for path in paths:
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is not a regular file. Name a file to write.")
        if path.exists() and not replace:
            raise ConflictError(f"{path} already exists. Set `replace` to write over it.")
    targets = [path.resolve() for path in paths]
    drafts = [target.with_name(f".{uuid.uuid4().hex}.partial") for target in targets]
    try:
        for draft, target in zip(drafts, targets, strict=True):
            draft.touch(target.stat().st_mode & 0o777 | 0o200 if target.exists() else 0o666)
        yield drafts
        for draft in drafts:
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
        for draft, target in zip(drafts, targets, strict=True):
            draft.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {paths[0]}: {error.strerror or error}.") from None
    finally:
        for draft in drafts:
            if draft.exists():
                draft.unlink()


def cache_folder() -> Path:
    """Where whatever can be downloaded or made again is kept. Homes share it."""
    from platformdirs import user_cache_path

    folder = os.environ.get("SUBNOM_CACHE") or user_cache_path("subnom-db", appauthor=False)
    return Path(folder).expanduser().resolve()
