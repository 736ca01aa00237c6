"""The table of stages. Each is a rule in `workflow/rules/` and a script in `scripts/`, of the same name."""

from pathlib import Path

PACKAGE = Path(__file__).parent.parent
# A wheel holds the workflow inside the package; a checkout has it at the top.
WORKFLOW_ROOT = PACKAGE / "_pipeline" if (PACKAGE / "_pipeline").is_dir() else PACKAGE.parent.parent
SCRIPTS = WORKFLOW_ROOT / "scripts"

KEY_PATTERN = "[0-9a-f]{24}"
FOLDER = ""

# How the name of each stage's output ends.
STAGES = {
    "ingest": ".parquet",
    "standardise": ".design",
    "rank_ols": ".json",
    "rank_l1": ".json",
    "refine": ".json",
    "method": ".json",
    "criteria": ".json",
    "validate": ".json",
    "aggregate": FOLDER,
    "report": FOLDER,
    "generate": ".design",
    "tally": ".json",
    "claim": ".json",
    "subset_draws": ".json",
    "paper_report": FOLDER,
    "stress_report": FOLDER,
    "subsets_report": FOLDER,
}

REPORT_FILES = ("report.html", "summary.json", "effects.csv", "coefficients.csv", "model.json")
STUDY_FILES = ("report.html", "report.md", "metrics.csv")
