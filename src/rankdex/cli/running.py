"""`rankdex run` and `rankdex study`."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from rankdex.cli.answer import show_answer
from rankdex.cli.common import SetOption, SheetOption, WorkspaceOption
from rankdex.cli.launch import Launch, StageError
from rankdex.cli.terminal import say, say_list
from rankdex.config import Options, check_name
from rankdex.config_file import load_config, text_with_analysis
from rankdex.core.errors import InputError
from rankdex.pipeline.plan import explain
from rankdex.pipeline.publishing import publish
from rankdex.pipeline.run import Run, Target
from rankdex.settings import split_assignments, validate
from rankdex.store.files import write_text
from rankdex.store.history import resolve_version
from rankdex.store.versions import check_table
from rankdex.store.workspace import DEFAULT_WORKSPACE, Workspace

Cores = Annotated[int | None, Option(min=1, metavar="N", help="Cores to use; all by default.")]
Slurm = Annotated[bool, Option("--slurm", help="Send the jobs to a Slurm cluster.")]
DryRun = Annotated[bool, Option("--dry-run", "-n", help="Say what would run and why, and change nothing.")]
Verbose = Annotated[bool, Option("--verbose", "-v", help="Show Snakemake's own output.")]


def run(
    context: Context,
    table: Annotated[str | None, Argument(help="A file, folder or NAME@VERSION; by default, config.yaml.")] = None,
    response: Annotated[str | None, Option(metavar="COL", help="The outcome to explain.")] = None,
    name: Annotated[str | None, Option(help="The analysis's name; the file's stem by default.")] = None,
    drop: Annotated[list[str] | None, Option(metavar="COL", help="Leave a column out. Repeatable.")] = None,
    keep: Annotated[list[str] | None, Option(metavar="COL", help="Force a column in. Repeatable.")] = None,
    order: Annotated[str | None, Option(metavar="A,B,C", help="A response's words, lowest first.")] = None,
    weights: Annotated[str | None, Option(metavar="COL", help="Sampling weights, as in a survey.")] = None,
    counts: Annotated[str | None, Option(metavar="COL", help="How many times each row was seen.")] = None,
    censored: Annotated[str | None, Option(metavar="COL", help="Yes where the true response is higher.")] = None,
    event: Annotated[str | None, Option(metavar="COL", help="The reverse: yes where it was seen.")] = None,
    fold_group: Annotated[str | None, Option(metavar="COL", help="The unit (a patient) that rows share.")] = None,
    time: Annotated[str | None, Option(metavar="COL", help="When each row was observed.")] = None,
    exposure: Annotated[str | None, Option(metavar="COL", help="What a count was counted over.")] = None,
    complete_cases: Annotated[bool, Option("--complete-cases", help="Leave out rows with gaps.")] = False,
    sheet: SheetOption = None,
    settings: SetOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    cores: Cores = None,
    slurm: Slurm = False,
    dry_run: DryRun = False,
    verbose: Verbose = False,
) -> None:
    """Find the columns that drive a response, and write a report. Options after -- go to Snakemake."""
    launch, place = Launch(cores, slurm, verbose, dry_run, context.obj), Workspace(workspace)
    shortcuts = {
        "sheet": sheet,
        "order": order,
        "weights": weights,
        "counts": counts,
        "censored": censored,
        "event": event,
        "fold_group": fold_group,
        "time": time,
        "exposure": exposure,
    }
    if table is None:
        if (
            any([response, name, drop, keep, settings, complete_cases, *shortcuts.values()])
            or not place.config.exists()
        ):
            raise InputError("Name a table: rankdex run TABLE --response COL")
        from rankdex.studies.catalog import Studies  # slow to import, and a table's run does not need it

        config = load_config(place.config)
        validate(Studies, config.studies)
        work = launch.begin(place)
        work.add_analyses(config)
        return _complete(work, launch)

    options = Options.of(response, split_assignments(settings or []), drop, keep, complete_cases, **shortcuts)
    stored_name, _, prefix = table.rpartition("@")
    if stored_name and re.fullmatch("[0-9a-fA-F]+", prefix) and not Path(table).exists():
        version, name = resolve_version(place.existing(), stored_name, prefix), _checked(name or stored_name)
        work = launch.begin(place)
        work.add_version(name, version, options)
    else:
        check_table(Path(table))
        name = _checked(name or Path(re.sub(r"\.(gz|xz|bz2|zst|zip)$", "", os.path.abspath(table))).stem.lstrip(".-"))
        work = launch.begin(place)
        work.add_table(name, Path(table), options)
    for target in _finished(work, launch):
        _present(work, target)
        _note_in_config(place, target, options)


def study(
    context: Context,
    name: Annotated[str, Argument(metavar="paper|subsets|stress")],
    settings: SetOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    cores: Cores = None,
    slurm: Slurm = False,
    dry_run: DryRun = False,
    verbose: Verbose = False,
) -> None:
    """Run a simulation study. Options after -- go to Snakemake."""
    from rankdex.studies.catalog import plan_study, study_settings

    launch, place = Launch(cores, slurm, verbose, dry_run, context.obj), Workspace(workspace)
    chosen = study_settings(load_config(place.config), name, split_assignments(settings or []))
    work = launch.begin(place)
    work.add_study(name, plan_study(name, chosen, place.root))
    _complete(work, launch)


def _checked(name: str) -> str:
    try:
        return check_name(name)
    except InputError as error:
        raise InputError(f"An analysis cannot be called {name!r}: {error}. Choose a name with --name.") from None


def _complete(work: Run, launch: Launch) -> None:
    for target in _finished(work, launch):
        _present(work, target)


def _finished(work: Run, launch: Launch) -> Iterator[Target]:
    launch.execute(work)
    for target in work.targets:
        if work.dry:
            say_list(f"Dry run of {target.publication.name}", explain(target.publication.stages, done=False))
        elif (work.workspace.root / target.last.output).exists():
            yield target
        elif launch.snakemake_options:
            say(f"Snakemake's options ended the run before the report of {target.publication.name}.")
        else:
            raise StageError(f"Snakemake ended without making the report of {target.publication.name}.")


def _present(work: Run, target: Target) -> None:
    say_list("Stages", publish(work.workspace, target.publication, work.workspace.root / target.last.output))
    folder = work.workspace.reports / target.publication.name
    if target.publication.run:
        show_answer(folder)
    say(f"\nReport: {folder / 'report.html'}")


def _note_in_config(workspace: Workspace, target: Target, options: Options) -> None:
    run = target.publication.run
    assert run
    settings = {"version": run.version, **options.model_dump(mode="json", exclude_defaults=True)}
    if text := text_with_analysis(workspace.config, run.name, settings):
        write_text(workspace.config, text)
