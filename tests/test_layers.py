"""No package imports one that imports it."""

import ast

import pytest

from tests.conftest import ROOT

PACKAGE = ROOT / "src/rankdex"
# Low to high. A part may import only the parts before it.
LAYERS = [
    *("core", "tables", "simulate", "settings", "config", "config_file", "provenance", "store", "prediction"),
    *("estimators", "report", "analysis", "pipeline", "studies", "planning", "workflow", "cli"),
]


def imported_parts(file):
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            home = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            names = ((home + alias.name).split(".") for alias in node.names)
            yield from (name[1] for name in names if name[0] == "rankdex" and name[1:] not in ([], ["__version__"]))


@pytest.mark.parametrize(
    "part", sorted(PACKAGE.glob("[!_]*/")) + sorted(PACKAGE.glob("[!_]*.py")), ids=lambda p: p.stem
)
def test_a_part_imports_only_lower_ones(part):
    allowed = LAYERS[: LAYERS.index(part.stem) + 1]
    files = part.rglob("*.py") if part.is_dir() else [part]
    assert [(file.name, name) for file in files for name in imported_parts(file) if name not in allowed] == []
