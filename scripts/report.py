"""Write an analysis's report.html, beside the files that are published with it."""

from pathlib import Path
from shutil import copyfile

from rankdex.pipeline.results import read_result
from rankdex.pipeline.stage import run_stage
from rankdex.report.exhibits import Exhibits
from rankdex.report.page import render_report
from rankdex.report.stored import read_summary


def main(results: Path, output: Path) -> None:
    for name in ("summary.json", "effects.csv", "coefficients.csv", "model.json"):
        copyfile(results / name, output / name)
    page = render_report(read_summary(results / "summary.json"), read_result(results / "exhibits.json", Exhibits))
    (output / "report.html").write_text(page, encoding="utf-8")


if __name__ == "__main__":
    run_stage(main)
