"""The commands that look after a workspace's past: `log`, `diff`, `checkout`, `verify` and `gc`."""

from typing import Annotated

from typer import Argument, Option

from rankdex.cli.common import ForceOption, JsonOption, OutputOption, WorkspaceOption, check_output
from rankdex.cli.terminal import say, say_list
from rankdex.config import Options
from rankdex.core.errors import InputError
from rankdex.pipeline.garbage import collect_garbage
from rankdex.pipeline.publishing import workspace_option
from rankdex.settings import validate
from rankdex.store import upkeep, versions
from rankdex.store.formats import document_text
from rankdex.store.history import RunEntry, VersionEntry, entries, resolve_version
from rankdex.store.workspace import DEFAULT_WORKSPACE, Workspace

Name = Annotated[str, Argument(help="The analysis.")]
Version = Annotated[str, Argument(help="A version, or its first characters.")]


def log(name: Name, as_json: JsonOption = False, workspace: WorkspaceOption = DEFAULT_WORKSPACE) -> None:
    """List an analysis's versions and runs, newest first."""
    history = entries(Workspace(workspace).existing(), name)
    files = {entry.version: entry.file for entry in history if isinstance(entry, VersionEntry)}
    analysed = {entry.version for entry in history if isinstance(entry, RunEntry)}
    shown = [
        entry.model_copy(update={"command": entry.command + workspace_option(workspace)})
        if isinstance(entry, RunEntry)
        else entry
        for entry in history
        if isinstance(entry, RunEntry) or entry.version not in analysed
    ]
    if as_json:
        return print(document_text([each.model_dump() | {"file": files.get(each.version)} for each in shown]), end="")
    for entry in shown:
        say(f"{entry.time}  version {entry.version[:12]}  {files.get(entry.version, '')}".rstrip())
        if isinstance(entry, RunEntry):
            say(f"  selected  {', '.join(entry.selected) or 'nothing'}")
            say(f"  report    {workspace / entry.report / 'report.html'}")
            say(f"  again     {entry.command}\n")
        else:
            say("  stored, but no run of it has finished\n")


def diff(
    name: Name,
    old: Version,
    new: Version,
    id_column: Annotated[str | None, Option("--id", metavar="COL", help="Match rows by this column.")] = None,
    as_json: JsonOption = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
) -> None:
    """Show what changed between two versions, in the data and in the answer."""
    from rankdex.cli.answer import describe_change
    from rankdex.report.changes import compare_runs
    from rankdex.report.stored import kept_summaries
    from rankdex.tables.diff import describe, diff_tables
    from rankdex.tables.read import read_table

    place = Workspace(workspace).existing()
    pair = [resolve_version(place, name, prefix) for prefix in (old, new)]
    latest = {entry.version: entry for entry in reversed(entries(place, name)) if isinstance(entry, RunEntry)}
    before, after = (
        read_table(
            versions.stored_file(place, version),
            validate(Options, latest[version].settings).read if version in latest else None,
        )
        for version in pair
    )
    data = diff_tables(before, after, id_column)
    runs = [latest[version] for version in pair if version in latest]
    summaries = kept_summaries(place, runs)
    answer = compare_runs(runs[0], runs[1], summaries) if len(runs) == 2 else None
    if as_json:
        moves = answer and answer.model_dump(mode="json")
        return print(document_text({"old": pair[0], "new": pair[1], "data": data, "answer": moves}), end="")
    say(f"{name}: {pair[0][:12]} to {pair[1][:12]}")
    say_list("Data", describe(data))
    say_list("Answer", describe_change(answer, summaries) if answer else ["One of the versions has no finished run."])


def checkout(
    name: Name,
    version: Version,
    output: OutputOption,
    force: ForceOption = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
) -> None:
    """Write a stored version to a file, byte for byte as it was given."""
    place = Workspace(workspace).existing()
    version = resolve_version(place, name, version)
    check_output(output, force)
    versions.check_out(place, version, output)
    say(f"Wrote version {version[:12]} of {name} to {output}")


def verify(workspace: WorkspaceOption = DEFAULT_WORKSPACE) -> None:
    """Check every stored version, record and report against its hash."""
    place = Workspace(workspace).existing()
    if damage := list(upkeep.find_damage(place)):
        advice = "Restore from a backup. A version is also mended by running rankdex on the original file."
        raise InputError("\n".join([*damage, advice]))
    say(f"Everything stored in {workspace} is intact.")


def gc(workspace: WorkspaceOption = DEFAULT_WORKSPACE) -> None:
    """Remove what can be rebuilt. Versions, records and reports stay."""
    place = Workspace(workspace).existing()
    with place.lock():
        say(f"Freed {collect_garbage(place) / 1e6:,.1f} MB of cached outputs and logs.")
