"""What the logs say about a run that did not finish."""

import shutil
from pathlib import Path

from rankdex.core.errors import InputError
from rankdex.pipeline.stage import REFUSAL
from rankdex.pipeline.stages import PACKAGE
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
    for step, log in failed_logs(workspace, pending).items():
        text = "\n" + log.read_text(errors="replace")
        _, refused, message = text.partition("\n" + REFUSAL)
        if refused:
            raise InputError(message.strip())
        for file in step.code:
            if not file.is_relative_to(PACKAGE) and f'{file.name}", line' in text:
                raise InputError(f"Your code in {file} failed. {last_line(text)} (log: {log})")
    if shutil.disk_usage(workspace.root).free < _NEARLY_FULL:
        raise InputError(f"The disk that holds {workspace.root} is full. Free some space and run the command again.")


def last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2]
