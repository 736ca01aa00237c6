import shutil

import pytest

from tests.pipeline.harness import RUN, frame, rankdex


@pytest.fixture(scope="session")
def original(tmp_path_factory):
    """A folder with t.csv and a workspace in which it has been analysed. Tests do not change it."""
    folder = tmp_path_factory.mktemp("original")
    frame().to_csv(folder / "t.csv", index=False)
    (folder / "stdout.txt").write_text(rankdex(folder, *RUN).stdout)
    return folder


@pytest.fixture
def folder(original, tmp_path):
    """A copy of `original` with new file times, as after a move to another machine."""
    return shutil.copytree(original, tmp_path / "moved {here}", copy_function=shutil.copy)


@pytest.fixture
def workspace(folder):
    return folder / "rankdex-work"
