"""The entry point. Exit status: 0 done, 2 the user must change something, 1 a bug, 130 interrupted."""

import errno
import io
import sys
from typing import Annotated

import typer

from rankdex import __version__
from rankdex.cli import history, running
from rankdex.cli.launch import StageError
from rankdex.cli.predicting import predict
from rankdex.cli.terminal import say
from rankdex.core.errors import InputError

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
for command in (
    running.run,
    predict,
    running.study,
    history.log,
    history.diff,
    history.checkout,
    history.verify,
    history.gc,
):
    app.command()(command)


def _show_version(asked: bool) -> None:
    if asked:
        say(f"rankdex {__version__}")
        raise typer.Exit


@app.callback()
def _rankdex(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Print the version.")] = False,
) -> None:
    """Find the few columns that drive an outcome, from its ranks."""


def main(arguments: list[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name must not crash a terminal that cannot show it
    words = sys.argv[1:] if arguments is None else arguments
    split = words.index("--") if "--" in words and words[0] in ("run", "study") else len(words)
    try:
        app(words[:split], prog_name="rankdex", obj=words[split + 1 :])
    except InputError as error:
        _fail(str(error), 2)
    except OSError as error:
        advice = " Free some space and run the command again." if error.errno in (errno.ENOSPC, errno.EDQUOT) else ""
        _fail(f"{error.strerror or error}{f': {error.filename}' if error.filename else ''}.{advice}", 2)
    except StageError as error:
        _fail(str(error), 1)


def _fail(message: str, status: int) -> None:
    say(f"Error: {message}", sys.stderr)
    sys.exit(status)
