"""Start, find and stop the private server of one home."""

import os
import re
import secrets
import shutil
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING

import psutil

from ...model.errors import InputError, UnavailableError
from ...model.progress import log, progress
from ..endpoint import Endpoint, default_home
from . import java

if TYPE_CHECKING:
    from filelock import BaseFileLock

_START_SECONDS = 300
_STOP_SECONDS = 30
_PORT_ATTEMPTS = 3
_IDLE_MINUTES = 120
_FREE_BYTES_TO_START = 16 * 2**20


class PrivateServer:
    """A Neo4j process that outlives the command that started it."""

    def __init__(self, home: Path | None = None) -> None:
        self.home = (home or default_home()).expanduser().resolve()
        self.folder = self.home / "neo4j"
        self.password_file = self.folder / "password"
        self.log_file = self.folder / "console.log"
        self._settings_file = self.folder / "conf" / "neo4j.conf"
        self._pid_file = self.folder / "server.pid"

    def process(self) -> psutil.Process | None:
        """The server, if it is up. The pid file is written once it answers, and can be stale."""
        try:
            process = psutil.Process(int(self._pid_file.read_text(encoding="ascii")))
        except (OSError, ValueError, psutil.Error):
            return None
        return process if self._is_server(process) else None

    def endpoint(self) -> Endpoint:
        try:
            password = self.password_file.read_text(encoding="ascii").strip()
        except FileNotFoundError:
            raise UnavailableError(
                f"The private Neo4j's password file, {self.password_file}, is missing. Put it back."
            ) from None
        return Endpoint(f"bolt://127.0.0.1:{self._port()}", "neo4j", password, "neo4j", self.home)

    def start(self) -> Endpoint:
        """Start the server unless it is running."""
        self.mark_used()
        if self.process() is None:
            with self._lock():
                if self.process() is None:
                    minutes = _idle_minutes()
                    pid = self._bring_up().pid
                    self._pid_file.write_text(str(pid), encoding="ascii")
                    self._watch(pid, minutes)
        return self.endpoint()

    def mark_used(self) -> None:
        """The pid file's time is when the server was last known to have a client."""
        with suppress(OSError):
            os.utime(self._pid_file)

    def idle_seconds(self) -> float:
        return time.time() - self._pid_file.stat().st_mtime

    def stop(self, *, patience: float = _STOP_SECONDS) -> bool:
        """Return whether it was running. It is killed after `patience` seconds, which loses nothing."""
        if not self.folder.exists():
            return False
        with self._lock():
            process = self.process() or self._unrecorded_process()
            self._pid_file.unlink(missing_ok=True)
            if process is None:
                return False
            with suppress(psutil.NoSuchProcess):
                process.terminate()
                if not _exits_within(process, patience):
                    process.kill()
                    _exits_within(process, _STOP_SECONDS)
            return True

    def _watch(self, pid: int, minutes: float) -> None:
        until = f"it has had no client for {minutes:g} minutes" if minutes else "it is stopped"
        log.info("Started a private Neo4j. It runs until %s.", until)
        if minutes:
            self._detach(
                [sys.executable, "-m", f"{__package__}.idle", str(self.home), str(pid), str(minutes)]
            )

    def _lock(self) -> "BaseFileLock":
        from filelock import FileLock

        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return FileLock(self.folder / "start.lock")

    def _bring_up(self) -> psutil.Process:
        from .download import library_folder

        # A command that was killed while it waited leaves its server behind.
        if (process := self._unrecorded_process()) is not None and self._await_start(process):
            return process
        if shutil.disk_usage(self.folder).free < _FREE_BYTES_TO_START:
            raise UnavailableError(
                f"The disk that holds {self.home} is full. Free some space and run this again."
            )
        library = library_folder()
        port = self._port()
        with progress("Starting Neo4j"):
            for _ in range(_PORT_ATTEMPTS):
                self._prepare(library, _free_port(port))
                process = self._launch(library)
                if self._await_start(process):
                    return process
                if "Address already in use" not in self._console():
                    break
                port = 0
        causes = re.findall(r"^Caused by: (?:\S+: )?(.+)", self._console(), re.MULTILINE)
        cause = causes[-1] if causes else self._console().strip().rpartition("\n")[2]
        raise UnavailableError(f"The private Neo4j did not start: {cause} (see {self.log_file})")

    def _prepare(self, library: Path, port: int) -> None:
        self._settings_file.parent.mkdir(exist_ok=True)
        self._settings_file.write_text(java.settings(port), encoding="ascii")
        if not self.password_file.exists() and not (self.folder / "data" / "databases" / "system").exists():
            password = secrets.token_hex(24)
            java.set_initial_password(library, self.folder, password)
            pending = self.password_file.with_suffix(".new")
            pending.touch(mode=0o600)
            with pending.open("w", encoding="ascii") as file:
                file.write(password)
                file.flush()
                os.fsync(file.fileno())
            pending.replace(self.password_file)

    def _launch(self, library: Path) -> psutil.Process:
        with self.log_file.open("wb") as console:
            return self._detach(java.server_command(library, self.folder), console)

    def _detach(self, command: list[str], output: IO[bytes] | int = subprocess.DEVNULL) -> psutil.Process:
        return psutil.Popen(
            command,
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )

    def _await_start(self, process: psutil.Process) -> bool:
        """Go by the server's own log: whatever answers on the port might be someone else."""
        deadline = time.monotonic() + _START_SECONDS
        while not _exits_within(process, 0.05):
            console = self._console()
            if " Started." in console and "shutdown initiated" not in console:
                return True
            if time.monotonic() > deadline:
                raise UnavailableError(f"The private Neo4j is still starting; see {self.log_file}.")
        return False

    def _console(self) -> str:
        return self.log_file.read_text(encoding="utf-8", errors="replace") if self.log_file.exists() else ""

    def _port(self) -> int:
        """The port last used, or 0."""
        settings = self._settings_file.read_text(encoding="ascii") if self._settings_file.exists() else ""
        match = re.search(r"^server\.bolt\.listen_address=.*:(\d+)$", settings, re.MULTILINE)
        return int(match[1]) if match else 0

    def _unrecorded_process(self) -> psutil.Process | None:
        return next(filter(self._is_server, psutil.process_iter()), None)

    def _is_server(self, process: psutil.Process) -> bool:
        try:
            return {"--console-mode", f"--home-dir={self.folder}"} <= set(process.cmdline())
        except psutil.Error:
            return False


def _idle_minutes() -> float:
    text = os.environ.get("SUBNOM_IDLE_MINUTES") or str(_IDLE_MINUTES)
    if not re.fullmatch(r"\d+(\.\d+)?", text):
        raise InputError(f"SUBNOM_IDLE_MINUTES should be a number, or 0 for never, not {text!r}.")
    return float(text)


def _free_port(preferred: int) -> int:
    with socket.socket() as probe:
        if os.name == "posix":
            # Connections that linger after a stop do not make the port taken.
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind(("127.0.0.1", preferred))
        except OSError:
            probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def _exits_within(process: psutil.Process, seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    with suppress(psutil.NoSuchProcess):
        # A zombie's other threads can still hold the store's lock.
        while process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1:
            if time.monotonic() > deadline:
                return False
            time.sleep(0.05)
    return True
