"""Which code and libraries a stage uses, found by following its imports."""

import ast
import os
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from rankdex.core.errors import InputError
from rankdex.pipeline.stages import PACKAGE, SCRIPTS, WORKFLOW_ROOT
from rankdex.provenance import library_versions
from rankdex.store.files import sha256

_IMPORT = re.compile(rb"^ *((?:from [\w.]+ )?import (?:\([^)]*\)|[\w.]+(?:(?:,| as) [\w.]+)*))", re.MULTILINE)
_QUOTED = re.compile(rb"""(?<=["'])[^"'\n]+(?=["'])""")


@dataclass(frozen=True)
class Code:
    files: dict[str, str]  # hashes, under names that are the same on every machine
    libraries: dict[str, str]  # versions
    sources: dict[str, str]  # the hashes under this machine's paths


@cache
def code_of(*entries: Path) -> Code:
    """The files that `entries` reach, and the libraries that those import.

    A module reaches the rankdex modules and neighbouring files that it imports, and the data files and folders
    beside it whose names it holds as strings, such as "templates".
    """
    files: dict[Path, str] = {}
    libraries: set[str] = set()
    waiting = list(entries)
    while waiting:
        path = waiting.pop()
        if path not in files:
            files[path], reached, imported = _scan(path)
            waiting += reached
            libraries |= imported
    # Users' files in different folders may share a name, so a name holds every hash that goes by it.
    named: dict[str, str] = {}
    for name, digest in sorted((_portable_name(path), digest) for path, digest in files.items()):
        named[name] = named.get(name, "") + digest
    return Code(named, library_versions(libraries), {str(path): files[path] for path in sorted(files)})


def module_file(name: str, beside: Path | None = None) -> Path | None:
    """The source of a rankdex module, or of a user's module in the folder `beside`, without importing it."""
    root = PACKAGE.parent if name.partition(".")[0] == "rankdex" else beside
    if root is None:
        return None
    stem = os.path.join(root, *name.split("."))
    return next((Path(path) for path in (f"{stem}.py", f"{stem}/__init__.py") if os.path.isfile(path)), None)


@cache
def _scan(path: Path) -> tuple[str, list[Path], set[str]]:
    if path.suffix != ".py":
        return sha256(path), [], set()
    source = path.read_bytes()
    beside = None if path.is_relative_to(PACKAGE) or path.parent == SCRIPTS else path.parent
    try:
        # Our own files are formatted, so their imports can be picked out, and that is far quicker than parsing all.
        nodes = list(ast.walk(ast.parse(source if beside else b"\n".join(_IMPORT.findall(source)), path)))
    except SyntaxError as error:
        raise InputError(f"{path} is not valid Python: {error.msg}, line {error.lineno}.") from None
    modules = {name: module_file(name, beside) for node in nodes for name in _imported(node)}
    reached = [file for file in modules.values() if file]
    texts = {text.decode(errors="replace") for text in _QUOTED.findall(source)}
    for neighbour in map(path.with_name, texts.intersection(os.listdir(path.parent))):
        if neighbour.suffix != ".py" and not (neighbour / "__init__.py").exists():
            # Beside a user's file lie the workspace's own folders, which change with every run.
            inside = [] if beside else neighbour.rglob("[!.]*")
            reached += [file for file in (neighbour, *inside) if file.is_file()]
    outside = {name.partition(".")[0] for name, file in modules.items() if not file}
    return sha256(path), reached, outside - sys.stdlib_module_names - {"rankdex"}


def _imported(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom) and node.module:
        yield node.module
        yield from (f"{node.module}.{alias.name}" for alias in node.names)


def _portable_name(path: Path) -> str:
    if path.is_relative_to(SCRIPTS):
        return path.relative_to(WORKFLOW_ROOT).as_posix()
    return path.relative_to(PACKAGE.parent).as_posix() if path.is_relative_to(PACKAGE) else path.name
