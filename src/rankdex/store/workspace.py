"""A workspace's folders, and the lock that lets one command at a time change them."""

import fcntl
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from rankdex.core.errors import InputError
from rankdex.store.files import write_text
from rankdex.store.formats import document_text, read_document

FORMAT = 1
STORE = Path("data/store")
CACHE = Path("data/cache")
LOGS = Path("data/logs")
SNAKEMAKE_LOG = LOGS / "snakemake.log"
DEFAULT_WORKSPACE = Path("rankdex-work")


@dataclass(frozen=True)
class Workspace:
    root: Path

    def __post_init__(self) -> None:
        if self._marker.exists():
            read_document(self._marker, "workspace", FORMAT)

    @property
    def store(self) -> Path:
        return self.root / STORE

    @property
    def reports(self) -> Path:
        return self.root / "reports"

    @property
    def config(self) -> Path:
        return self.root / "config.yaml"

    @property
    def _marker(self) -> Path:
        return self.store / "workspace.json"

    def existing(self) -> "Workspace":
        if not self._marker.exists():
            raise InputError(f"{self.root} is not a rankdex workspace. Name one with --workspace.")
        return self

    def lock(self) -> IO[bytes]:
        """Create the workspace if need be, and wait for its lock.

        The system drops the lock when the last process that holds the returned file ends, however it ends.
        """
        if not self._marker.exists():
            self._refuse_foreign_folders()
        self.store.mkdir(parents=True, exist_ok=True)
        holder = (self.store / ".lock").open("ab")
        try:
            fcntl.flock(holder, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            print(f"Waiting for another rankdex run in {self.root} to finish.", file=sys.stderr, flush=True)
            fcntl.flock(holder, fcntl.LOCK_EX)
        if not self._marker.exists():
            write_text(self._marker, document_text({"format": FORMAT}), read_only=True)
        return holder

    def _refuse_foreign_folders(self) -> None:
        # A run would write over files of some names there.
        for folder in (self.root / CACHE, self.root / LOGS):
            if any(folder.glob("*")) and not self._marker.exists():
                raise InputError(
                    f"{folder} holds files that rankdex did not make. Move them, or use another workspace."
                )
