"""An analysis's page."""

from rankdex.report import grids
from rankdex.report.accuracy_plots import RISK_COLOURS, calibration_plot, survival_plot
from rankdex.report.effect_plots import CYCLE_NAMES, effect_plot, pair_plot
from rankdex.report.exhibits import Exhibits
from rankdex.report.fit_plots import link_plot, path_plot
from rankdex.report.html import TEMPLATES, render
from rankdex.report.summary import RankL1Method, Summary
from rankdex.report.wording.accuracy import NOT_MEASURED, Accuracy
from rankdex.report.wording.effects import EffectWording
from rankdex.report.wording.opening import BADGES, MOST_FOLDED, Opening
from rankdex.report.wording.units import Units
from rankdex.report.words import METHODS, all_named, capital

MOST_PAIR_PLOTS = 24


def render_report(summary: Summary, exhibits: Exhibits, framed: bool = False) -> str:
    """In a notebook's frame, links within the page would lead out of it, so a `framed` page has none."""
    data, held_out, l1 = summary.data, summary.validation.held_out, summary.methods["rank_l1"]
    assert isinstance(l1, RankL1Method)
    opening, units, accuracy = Opening(summary), Units(summary), held_out and Accuracy(summary, held_out)
    weights, notes, comparison = grids.weight_rows(summary), grids.shared_notes(summary), exhibits.comparison
    return render(
        TEMPLATES / "report.html",
        summary=summary,
        data=data,
        exhibits=exhibits,
        framed=framed,
        opening=opening,
        also_plotted=[driver for driver in opening.folded[:MOST_FOLDED] if driver.curves],
        units=units,
        effects=EffectWording(summary),
        accuracy=accuracy,
        not_measured=NOT_MEASURED,
        badges=BADGES,
        methods=METHODS,
        cycles=CYCLE_NAMES,
        names=all_named,
        capital=capital,
        tabled=grids.tabled_effects,
        settings=grids.settings_used(summary),
        effect_plot=lambda curve: effect_plot(curve, units),
        pair_plots=[pair_plot(pair, units) for pair in summary.pair_effects[:MOST_PAIR_PLOTS]],
        calibration=held_out and held_out.calibration and calibration_plot(held_out.calibration),
        survival=held_out and held_out.risk_groups and survival_plot(held_out.risk_groups, units.kind == "date"),
        risk_colours=RISK_COLOURS,
        error_scale=accuracy and grids.Scale.holding([accuracy.error(each) for each in accuracy.scores.values()]),
        weights=weights,
        weight_scale=grids.weight_scale(weights),
        link=exhibits.link and link_plot(exhibits.link, data.response_kind, data.response_labels),
        path=path_plot(exhibits.path, l1.c),
        comparison=comparison,
        comparison_scale=grids.Scale.holding([each for weights in comparison.weights.values() for each in weights]),
        overview=grids.overview(summary),
        rankings=grids.rankings(summary, notes),
        subset_notes=notes,
    )
