"""`rankdex predict`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from rankdex.cli.common import ForceOption, OutputOption, SetOption, SheetOption, check_output, shortcuts
from rankdex.cli.terminal import say, say_list
from rankdex.core.errors import InputError
from rankdex.settings import Settings, assign, validate
from rankdex.store.files import replacing
from rankdex.store.versions import check_table
from rankdex.tables.options import ReadOptions


class _Reading(Settings):
    read: ReadOptions


def predict(
    model: Annotated[Path, Argument(metavar="MODEL_JSON", help="A report's model.json.")],
    table: Annotated[Path, Argument(help="The rows to predict.")],
    output: OutputOption,
    sheet: SheetOption = None,
    settings: SetOption = None,
    force: ForceOption = False,
) -> None:
    """Write a CSV with the index, a prediction and a 90% interval for each row."""
    from rankdex.prediction import predict_rows
    from rankdex.store.models import SavedModel
    from rankdex.tables.read import read_table
    from rankdex.tables.write import write_csv

    check_table(table)
    check_output(output, force)
    if output.exists() and (output.samefile(table) or output.samefile(model)):
        raise InputError(f"{output} is one of the inputs. Choose another name.")
    saved = SavedModel.load(model)
    # What counts as a gap, and how dates are written, belong to the data; the rest belongs to one file.
    fitted = {key: saved.run["settings"]["read"][key] for key in ("missing", "dates")}
    values = assign(_Reading, {"read": fitted}, (settings or []) + shortcuts({"read.sheet": sheet}))
    rows = read_table(table, validate(_Reading, values).read, keep_empty_rows=True)

    predictions = predict_rows(saved, rows)
    with replacing(output) as partial:
        write_csv(partial, list(predictions.columns), zip(*predictions.columns.values(), strict=True))
    say(f"Wrote {rows.rows:,} predictions of {saved.response['name']} to {output}")
    say_list("Warnings", predictions.warnings)
