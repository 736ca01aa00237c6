"""The `config.yaml` that `rankdex run` keeps in a workspace, for as long as the user has not touched it."""

import hashlib

import yaml

from rankdex.config import Options
from rankdex.store.files import write_text
from rankdex.store.workspace import Workspace


def note_analysis(workspace: Workspace, name: str, version: str, options: Options) -> None:
    analyses = {}
    if workspace.config.exists():
        text = workspace.config.read_bytes()
        body = text.split(b"\n", 2)[-1]
        if text != _header(body).encode() + body:
            return
        analyses = yaml.safe_load(body)["analyses"]
    analyses[name] = {"version": version, **options.model_dump(mode="json", exclude_defaults=True)}
    written = yaml.safe_dump({"analyses": analyses}, sort_keys=False, allow_unicode=True)
    write_text(workspace.config, _header(written.encode()) + written)


def _header(body: bytes) -> str:
    return (
        "# The latest run of each analysis; `rankdex run` with no table runs them all.\n"
        f"# Once you edit this file, rankdex stops writing to it. ({hashlib.sha256(body).hexdigest()[:12]})\n"
    )
