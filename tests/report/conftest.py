from functools import cache

import pytest

from tests.report.harness import KINDS, analyse


@pytest.fixture(scope="session")
def analysis(tmp_path_factory):
    """The finished analysis of one of the `KINDS` of table."""

    @cache
    def run(kind):
        scratch = tmp_path_factory.mktemp(kind)
        table, settings = KINDS[kind]()
        table.to_csv(scratch / "t.csv", index=False)
        return analyse(scratch / "t.csv", scratch, **settings)

    return run


@pytest.fixture
def analyse_table(tmp_path_factory):
    def run(table, **settings):
        scratch = tmp_path_factory.mktemp("table")
        table.to_csv(scratch / "t.csv", index=False)
        return analyse(scratch / "t.csv", scratch, **settings)

    return run
