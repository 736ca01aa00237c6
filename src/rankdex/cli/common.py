"""Options and checks that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

from rankdex.core.errors import InputError

WorkspaceOption = Annotated[Path, Option(metavar="DIR", help="The folder for config.yaml, data/ and reports/.")]
SetOption = Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a setting. Repeatable.")]
SheetOption = Annotated[str | None, Option(help="A workbook's sheet, by name or number.")]
JsonOption = Annotated[bool, Option("--json", help="Print JSON.")]
OutputOption = Annotated[Path, Option(metavar="FILE", help="The file to write.")]
ForceOption = Annotated[bool, Option("--force", help="Replace the output file if it exists.")]


def shortcuts(values: dict[str, str | None]) -> list[str]:
    """The `--set` form of the shortcut options that were given."""
    return [f"{key}={value}" for key, value in values.items() if value is not None]


def check_output(output: Path, force: bool) -> None:
    if output.exists() and not output.is_file():
        raise InputError(f"{output} is not a regular file. Give --output the name of a file.")
    if (output.exists() or output.is_symlink()) and not force:
        raise InputError(f"{output} exists. Choose another name, or add --force to replace it.")
