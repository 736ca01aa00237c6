"""Remove what a workspace can rebuild. A file goes only if it has a name that rankdex gives, in its own place."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from rankdex.config import STUDIES
from rankdex.pipeline.jobs import JOBS_FILE
from rankdex.pipeline.plan import LAST_RUNS, last_run_file
from rankdex.pipeline.stages import KEY_PATTERN, REPORT_FILES, STAGES, STUDY_FILES
from rankdex.store import history
from rankdex.store.files import PARTIAL_PREFIX, remove
from rankdex.store.workspace import CACHE, LOGS, SNAKEMAKE_LOG, Workspace

# With the endings that earlier releases gave their outputs.
_ENDINGS = "|".join(map(re.escape, {*STAGES.values(), ".arrow", ".parquet", ".log", ".args", ".done"}))
_KEYED = re.compile(rf"{KEY_PATTERN}({_ENDINGS})(\.checksum)?")
_IN_FOLDERS = {*REPORT_FILES, *STUDY_FILES, "exhibits.json", ".snakemake_timestamp"}


def collect_garbage(workspace: Workspace) -> int:
    """Remove cached outputs, logs and the scraps of killed runs. Returns the bytes freed."""
    root, freed = workspace.root, 0
    folders = [root / place / stage for place in (CACHE, LOGS) for stage in (*STAGES, "publish")]
    outputs = [path for folder in folders for path in folder.glob("*") if _KEYED.fullmatch(path.name)]
    folders += [root / LAST_RUNS, root / CACHE, root / LOGS]
    for path in [*_files(workspace, outputs), *_scraps(workspace, folders)]:
        freed += sum(file.lstat().st_size for file in (path, *path.rglob("*")) if file.is_file())
        remove(path)
    for folder in outputs + folders:
        with suppress(OSError):  # it is a link, or holds something of the user's
            folder.rmdir()
    return freed


def _files(workspace: Workspace, outputs: list[Path]) -> Iterator[Path]:
    candidates = [workspace.root / JOBS_FILE, workspace.root / SNAKEMAKE_LOG, *outputs]
    candidates += [output / name for output in outputs if output.is_dir() for name in _IN_FOLDERS]
    candidates += [last_run_file(workspace, name) for name in history.names(workspace)]
    candidates += [last_run_file(workspace, f"study-{study}") for study in STUDIES]
    return (path for path in candidates if path.is_file())


def _scraps(workspace: Workspace, folders: list[Path]) -> Iterator[Path]:
    for folder in folders:
        yield from folder.glob(PARTIAL_PREFIX + "*")
    for folder in (workspace.store, workspace.reports):
        yield from folder.rglob(PARTIAL_PREFIX + "*")
