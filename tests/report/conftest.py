from functools import cache

import pytest

from tests.report.harness import KINDS, analyse


@pytest.fixture(scope="session")
def analysis():
    """The finished analysis of one of the `KINDS` of table."""
    return cache(lambda kind: analyse(*KINDS[kind]()))


@pytest.fixture(scope="session")
def saved(analysis, tmp_path_factory):
    """The folder of its files."""

    @cache
    def folder(kind):
        analysis(kind).save(place := tmp_path_factory.mktemp(kind))
        return place

    return folder
