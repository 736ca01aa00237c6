"""Show a finished report in reports/NAME/, and record its run. The Snakemake that planned it holds the lock."""

import argparse
import sys
from pathlib import Path

from rankdex.core.errors import InputError
from rankdex.pipeline.publishing import Publication, publish
from rankdex.store.workspace import Workspace


def main(report: Path, plan: Path) -> None:
    workspace, publication = Workspace(Path()), Publication.load(plan)
    for line in publish(workspace, publication, report):
        print(f"{publication.name}: {line}", file=sys.stderr)
    print(f"Report: {(workspace.reports / publication.name / 'report.html').absolute()}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--report", type=Path, required=True, metavar="FOLDER")
    parser.add_argument("--plan", type=Path, required=True, metavar="FILE")
    try:
        main(**vars(parser.parse_args()))
    except (InputError, OSError) as error:
        sys.exit(f"Error: {error}")
