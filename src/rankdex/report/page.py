"""An analysis's page."""

from typing import Any

from rankdex.report import grids
from rankdex.report.figures import link_plot, path_plot
from rankdex.report.html import TEMPLATES, render
from rankdex.report.sentences import Wording
from rankdex.report.words import METHODS, joined, named


def render_report(summary: dict[str, Any], exhibits: dict[str, Any]) -> str:
    data, link, comparison = summary["data"], exhibits["link"], exhibits["comparison"]
    drivers, notes = grids.shown_drivers(summary), grids.shared_notes(summary)
    say = Wording(summary)
    return render(
        TEMPLATES / "report.html",
        summary=summary,
        data=data,
        exhibits=exhibits,
        say=say,
        methods=METHODS,
        names=lambda names, most=6: joined([named(name) for name in names], most=most),
        drivers=drivers,
        weight_scale=grids.weight_scale(drivers),
        link=link and link_plot(link, data["response_kind"], data["response_labels"]),
        path=path_plot(exhibits["path"], summary["methods"]["rank_l1"]["c"]),
        error_scale=say.held_out and grids.Scale.holding([say.error(name) for name in say.held_out["methods"]]),
        comparison=comparison,
        comparison_scale=grids.Scale.holding([each for weights in comparison["weights"].values() for each in weights]),
        overview=grids.overview(summary),
        rankings=grids.rankings(summary, notes),
        subset_notes=notes,
    )
