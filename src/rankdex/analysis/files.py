"""The files for programs and spreadsheets, which are published beside the page."""

from collections.abc import Sequence
from pathlib import Path

from rankdex.analysis.results import Results
from rankdex.core.fits import Failure
from rankdex.core.problem import Floats
from rankdex.report.summary import Summary
from rankdex.store.formats import document_text
from rankdex.tables.write import write_csv

EFFECT_COLUMNS = ("column", "start", "end", "estimate", "lower", "upper", "ratio", "ratio_lower", "ratio_upper")

Cells = Sequence[float | str | None]


def write_data_files(results: Results, summary: Summary, folder: Path) -> None:
    (folder / "summary.json").write_text(document_text(summary.model_dump(mode="json")))
    write_csv(folder / "effects.csv", EFFECT_COLUMNS, effect_rows(summary))
    table = _coefficients(results, summary)
    write_csv(folder / "coefficients.csv", list(table), zip(*table.values(), strict=True))
    results.saved_model.write(folder / "model.json")


def effect_rows(summary: Summary) -> list[Cells]:
    return [[getattr(each, key) for key in EFFECT_COLUMNS] for driver in summary.drivers for each in driver.effects]


def _coefficients(results: Results, summary: Summary) -> dict[str, Cells]:
    """One row for each of the model's weights, in file order."""
    model, validation, names = results.model, results.validation, results.term_names
    effects = {term.term: term.effect.model_dump() for driver in summary.drivers for term in driver.terms}
    selected = set(results.order)

    def cells(values: Floats | None) -> Cells:
        return [None] * len(names) if values is None else values.tolist()

    return {
        "term": names,
        "column": [results.column_names[column] for column in model.sources],
        "selected": [int(column in selected) for column in model.sources],
        "direction": cells(model.coef),
        "standardized": cells(model.standardized_coef),
        "lower": cells(validation.lower),
        "upper": cells(validation.upper),
        "frequency": cells(None if validation.frequency is None else validation.frequency[model.sources]),
        **{
            f"effect_{key}": [effects.get(name, {}).get(key) for name in names]
            for key in ("step", "from", "to", "change", "both_ways")
        },
        **{
            name: cells(None if isinstance(fit, Failure) else results.design.view.spread(fit.coef))
            for name, fit in results.methods.items()
        },
    }
