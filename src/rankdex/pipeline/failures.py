"""What the logs say about a run that did not finish."""

import shutil
from pathlib import Path

from rankdex.core.errors import InputError
from rankdex.pipeline.stage import REFUSAL
from rankdex.pipeline.step import Step
from rankdex.store.workspace import Workspace

_NEARLY_FULL = 1 << 20


def failed_logs(workspace: Workspace, pending: list[Step]) -> dict[Step, Path]:
    """The steps that started and left no output."""
    root = workspace.root
    return {
        step: root / step.log for step in pending if (root / step.log).exists() and not (root / step.output).exists()
    }


def raise_refusal(workspace: Workspace, pending: list[Step]) -> None:
    """Raise the failure as an `InputError` if the user can mend it."""
    for log in failed_logs(workspace, pending).values():
        _, refused, message = ("\n" + log.read_text(errors="replace")).partition("\n" + REFUSAL)
        if refused:
            raise InputError(message.strip())
    if shutil.disk_usage(workspace.root).free < _NEARLY_FULL:
        raise InputError(f"The disk that holds {workspace.root} is full. Free some space and run the command again.")
