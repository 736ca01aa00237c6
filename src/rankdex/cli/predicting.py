"""`rankdex predict`."""

from itertools import chain
from pathlib import Path
from typing import Annotated

from typer import Argument

from rankdex.cli.common import ForceOption, OutputOption, SetOption, SheetOption, check_output, shortcuts
from rankdex.cli.terminal import say, say_list
from rankdex.core.errors import InputError
from rankdex.settings import split_assignments
from rankdex.store.files import replacing
from rankdex.store.versions import check_table


def predict(
    model: Annotated[Path, Argument(metavar="MODEL_JSON", help="A report's model.json.")],
    table: Annotated[Path, Argument(help="The rows to predict.")],
    output: OutputOption,
    sheet: SheetOption = None,
    settings: SetOption = None,
    force: ForceOption = False,
) -> None:
    """Write a CSV with the index, a prediction, a 90% interval and the mean for each row."""
    from rankdex.prediction import Remarks, load
    from rankdex.tables.write import write_batches

    check_table(table)
    check_output(output, force)
    if output.exists() and (output.samefile(table) or output.samefile(model)):
        raise InputError(f"{output} is one of the inputs. Choose another name.")
    predictor, remarks = load(model), Remarks()
    batches = predictor.batches(table, split_assignments((settings or []) + shortcuts({"read.sheet": sheet})), remarks)
    first = next(batches)
    with replacing(output) as partial:
        write_batches(partial, list(first), chain([first], batches))
    say(f"Wrote {remarks.rows:,} predictions of {predictor.response} to {output}")
    say_list("Warnings", remarks.sentences())
