"""Files on their way to a load. They wait in a private folder, and go when loaded, refused or forgotten."""

import asyncio
import re
import shutil
import tempfile
import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from starlette.concurrency import run_in_threadpool

from ..api.catalog.preview import Preview
from ..model.errors import ConflictError, InputError, NotFoundError, SubnomError
from .failures import Refusal
from .limits import BODY_SECONDS, MAX_UPLOADED_FILES, UPLOAD_KEPT_SECONDS

Result = TypeVar("Result")

# Not hidden, and one name on every system.
_FILE_NAME = re.compile(r'[^./\\:*?"<>|][^/\\:*?"<>|]*')
_MAX_NAME_BYTES = 255
_ABANDONED_SECONDS = 2 * 86_400


@dataclass
class Upload:
    folder: Path
    sizes: dict[str, int] = field(default_factory=dict)
    """In bytes, by file name."""
    touched: float = field(default_factory=time.monotonic)
    users: int = 0
    preview: Preview | None = None
    """Of the last reading, if that succeeded."""

    def path(self, name: str) -> Path:
        if name not in self.sizes:
            raise NotFoundError.among("uploaded file", name, self.sizes)
        return self.folder / name

    def without_folder(self, message: str) -> str:
        """People know a file by its name, and need not learn the server's paths."""
        return re.sub(
            rf"{re.escape(str(self.folder))}([/\\]?)", lambda m: "" if m[1] else "the upload", message
        )

    @contextmanager
    def in_use(self) -> Iterator[None]:
        self.users += 1
        try:
            yield
        except SubnomError as error:
            error.args = (self.without_folder(str(error)),)
            raise
        finally:
            self.users, self.touched = self.users - 1, time.monotonic()


class Uploads:
    def __init__(self, folder: Path, max_bytes: int) -> None:
        """A graph remembers its files' paths, so `folder` must be one in which no one else can put files."""
        self.folder, self.max_bytes = folder, max_bytes
        self._uploads: dict[str, Upload] = {}

    async def receive(self, upload_id: str, name: str, size: int, body: AsyncIterator[bytes]) -> Upload:
        """Add a file whose sender says that it has `size` bytes. If that fails, the whole upload goes."""
        if upload_id in self._uploads and self._uploads[upload_id].users:
            raise ConflictError("That upload is busy. Send its files one at a time, before it is read.")
        try:
            self._check(upload_id, name, size)
            if upload_id not in self._uploads:
                self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                self._uploads[upload_id] = Upload(Path(tempfile.mkdtemp(dir=self.folder)).resolve())
            upload = self._uploads[upload_id]
            with upload.in_use(), (upload.folder / name).open("wb") as file:
                upload.sizes[name] = 0
                while chunk := await _next_chunk(body):
                    self._check(upload_id, name, upload.sizes[name] + len(chunk))
                    upload.sizes[name] += len(chunk)
                    await run_in_threadpool(file.write, chunk)
        except BaseException as error:
            self.discard(upload_id)
            if isinstance(error, OSError):
                raise Refusal(507, "no_room", f"The service cannot keep {name}: {error.strerror}.") from None
            raise
        return upload

    def find(self, upload_id: str) -> Upload:
        if upload_id not in self._uploads:
            raise NotFoundError(
                "Those files are gone: they were loaded, or left for too long. Upload them again."
            )
        return self._uploads[upload_id]

    def work_on(
        self, upload_id: str, work: Callable[[Upload], Result], *, keep: bool = False
    ) -> Callable[[], Result]:
        """`work` for a run to do. After a failure the files stay, so that its cause can be settled."""
        self.find(upload_id)

        def run() -> Result:
            upload = self.find(upload_id)
            with upload.in_use():
                result = work(upload)
            if not keep:
                self.discard(upload_id)
            return result

        return run

    def discard(self, upload_id: str) -> None:
        if upload := self._uploads.pop(upload_id, None):
            shutil.rmtree(upload.folder, ignore_errors=True)

    async def discard_forgotten(self) -> None:
        """Runs until it is cancelled."""
        while True:
            await run_in_threadpool(self._discard_abandoned)
            await asyncio.sleep(UPLOAD_KEPT_SECONDS / 60)
            for upload_id, upload in list(self._uploads.items()):
                if not upload.users and time.monotonic() - upload.touched > UPLOAD_KEPT_SECONDS:
                    self.discard(upload_id)

    def close(self) -> None:
        for upload_id in list(self._uploads):
            self.discard(upload_id)

    def _discard_abandoned(self) -> None:
        """What a service that was killed left behind. Another one may be running, so only what is old."""
        for folder in self.folder.glob("*"):
            with suppress(OSError):
                if time.time() - folder.stat().st_mtime > _ABANDONED_SECONDS:
                    shutil.rmtree(folder)

    def _check(self, upload_id: str, name: str, size: int) -> None:
        if not (name.isprintable() and _FILE_NAME.fullmatch(name)) or len(name.encode()) > _MAX_NAME_BYTES:
            raise InputError(f"{name!r} cannot be a file's name here. Rename the file.")
        others = [
            other_size
            for other_id, upload in list(self._uploads.items())
            for other_name, other_size in upload.sizes.items()
            if (other_id, other_name) != (upload_id, name)
        ]
        if len(others) >= MAX_UPLOADED_FILES:
            raise Refusal(413, "over_limit", f"At most {MAX_UPLOADED_FILES:,} files can wait to be loaded.")
        if size + sum(others) > self.max_bytes:
            limit = f"{self.max_bytes / 2**20:,.0f} MiB"
            raise Refusal(
                413, "over_limit", f"At most {limit} of files can wait to be loaded. Compress them."
            )


async def _next_chunk(body: AsyncIterator[bytes]) -> bytes:
    try:
        async with asyncio.timeout(BODY_SECONDS):
            return await anext(body, b"")
    except TimeoutError:
        raise Refusal(408, "too_slow", f"Nothing of the file arrived for {BODY_SECONDS} s.") from None
