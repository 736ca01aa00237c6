"""The figures of docs/trust.md: `python -m benchmarks.trust [effects] [weights] [warnings] [--replications N]`."""

import argparse
from collections import Counter

import numpy as np

from benchmarks.trust_effects import HORIZON, KNOWN
from benchmarks.trust_tables import CLEAN, FLAWED
from rankdex.core.effects.effects import Effects
from rankdex.core.index.fit import fit_index
from rankdex.core.index.options import ModelOptions
from rankdex.core.validation.validate import validate
from rankdex.simulate import stress
from rankdex.simulate.draw import generator

CODES = ("no_signal", "leak", "second_direction", "few_rows", "substitutes")
OPTIONS = ModelOptions()


def effect_run(known, rng, resamples=None):
    """For each comparison, whether it covers and its width over that of the fit told the true model; which compared
    columns are firm; and whether an idle one is."""
    problem = known.draw(rng)
    model = fit_index(problem)
    validation = validate(problem, model, OPTIONS, resamples)
    effects = Effects(problem, model, validation, None if problem.censored is None else HORIZON)
    lower, upper = np.array([(each.lower, each.upper) for each in (effects.compare(*c) for c in known.comparisons)]).T
    truths, true = known.truths(problem.x), known.true_columns()
    firm = np.array([validation.confidence.get(column) == "firm" for column in range(known.p)])
    compared = list({column for column, *_ in known.comparisons if not problem.keep[column]})
    widths = (upper - lower) / known.told_widths(problem)
    return (lower <= truths) & (truths <= upper), widths, firm[compared], [firm[~true].any()]


def effects_row(name, known, replications, resamples):
    runs = [effect_run(known, generator(0, name, replication), resamples) for replication in range(replications)]
    covered, widths, firm, idle_firm = (np.concatenate(each) for each in zip(*runs, strict=True))
    width = "" if known.unit_size > 1 else f"{np.median(widths):.2f}"  # the told fit takes rows as independent
    return [name, f"{covered.mean():.1%}", width, f"{firm.mean():.0%}" if len(firm) else "", f"{idle_firm.mean():.0%}"]


def weights_row(name, setting, replications, resamples):
    strength, fired, runs = setting.strength(), Counter(), []
    for replication in range(replications):
        problem, beta = setting.draw(generator(0, name, replication))
        model = fit_index(problem)
        result = validate(problem, model, OPTIONS, resamples, seed=replication)
        truth = beta * strength
        if setting.link in (stress.square, stress.sine, stress.spread) and truth @ model.standardized_coef < 0:
            truth = -truth  # with these links the sign is a convention
        fired.update({finding.code for finding in result.warnings})
        covered = (result.lower <= truth) & (truth <= result.upper)
        runs.append([beta != 0, model.coef != 0, covered, result.upper - result.lower])
    true, selected, covered, width = (np.concatenate(each) for each in zip(*runs, strict=True))
    return [
        name,
        *(f"{share.mean():.1%}" for share in (covered[true], covered[selected])),
        f"{np.median(width[true]):.3f}",
        *(f"{fired[code] / replications:.0%}" for code in CODES),
    ]


def warning_row(name, flaw, replications, resamples):
    code, draw = flaw
    fired = 0
    for replication in range(replications):
        problem = draw(generator(0, name, replication))
        fired += any(finding.code == code for finding in validate(problem, fit_index(problem), OPTIONS, 0).warnings)
    return [name, f"`{code}`", f"{fired / replications:.0%}"]


TABLES = {
    "effects": (["table", "covers", "width ÷ told", "true firm", "any idle firm"], KNOWN, effects_row),
    "weights": (["clean table", "covers true", "covers selected", "width", *CODES], CLEAN, weights_row),
    "warnings": (["flawed table", "warning", "fires"], FLAWED, warning_row),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", choices=[*TABLES, []])
    parser.add_argument("--replications", type=int, default=100)
    parser.add_argument("--resamples", type=int, help="by default as in a run")
    parser.add_argument("--only", action="append", help="a row's name; may be repeated")
    options = parser.parse_args()
    for table in options.tables or TABLES:
        header, settings, row = TABLES[table]
        print("\n| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")
        for name, setting in settings.items():
            if not options.only or name in options.only:
                print("| " + " | ".join(row(name, setting, options.replications, options.resamples)) + " |", flush=True)


if __name__ == "__main__":
    main()
