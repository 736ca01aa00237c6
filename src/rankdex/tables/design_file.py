"""The file that carries a user's design, or a batch of simulated problems, between stages.

Arrays lie end to end, then a JSON index of them, then that index's length. The file is mapped rather than read, so
stages that run side by side share one copy, and a matrix can be larger than memory. It is only ever a cached result,
keyed by the code that wrote it.
"""

import json
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from rankdex.core.arrays import Record
from rankdex.core.dependence.record import Structure
from rankdex.core.linear_view import LinearView
from rankdex.core.problem import Floats, Problem
from rankdex.tables.account import Account
from rankdex.tables.design import Design
from rankdex.tables.schema import Schema

Note = TypeVar("Note", bound=Record)
_ALIGNMENT = 64  # bytes, as vector instructions prefer
_LENGTH_BYTES = 8
_ROWS_WORTH_A_THREAD = 100_000  # from here a column is written while the next is read, which takes about as long


class _Place(NamedTuple):
    offset: int
    dtype: str
    shape: tuple[int, ...]
    fortran: bool


_Fields = dict[str, _Place | bool]  # of a problem


class _Description(Record):
    fitted: Schema
    account: Account
    structure: Structure
    view: LinearView


class DesignWriter:
    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._written: list[tuple[NDArray[Any], _Place]] = []  # the arrays of the entry in hand
        self.entries: list[dict[str, _Fields | _Place]] = []

    def stack(self, columns: Iterable[Floats], rows: int, over: Floats | None = None) -> Floats:
        """Write columns one by one, and give them back as a mapped matrix.

        It takes the place of `over`, and of whatever was stacked since. The columns may be taken from `over`, in order.
        """
        if over is not None:
            self._file.seek(self._place(over).offset)
        offset, count = self._align(), 0
        with ThreadPoolExecutor(1) as other:
            written = None
            for column in columns:
                cells = np.array(column, dtype=np.float64, copy=True if over is not None else None, order="C").data
                count += 1
                if rows < _ROWS_WORTH_A_THREAD:
                    self._file.write(cells)
                    continue
                if written:
                    written.result()
                written = other.submit(self._file.write, cells)
            if written:
                written.result()
        self._file.flush()
        if not count:
            return np.empty((rows, 0))
        x = np.asarray(np.memmap(self._file.name, np.float64, "r", offset, (rows, count), "F"))
        self._written.append((x, _Place(offset, x.dtype.str, x.shape, True)))
        return x

    def add_design(self, design: Design) -> None:
        description = _Description(
            fitted=design.schema, account=design.account, structure=design.structure, view=design.view
        )
        lines = self._place(design.lines)
        self.add(design.problem, description, design.linear)
        self.entries[-1]["lines"] = lines

    def add(self, problem: Problem, note: Record, linear: Problem | None = None) -> None:
        text = np.frombuffer(note.model_dump_json().encode(), np.uint8)
        self.entries.append(
            {"coded": self._fields(problem), "linear": self._fields(linear or problem), "note": self._place(text)}
        )
        self._written.clear()

    def _fields(self, problem: Problem) -> _Fields:
        present = {name: value for name, value in vars(problem).items() if value is not None}
        return {name: self._place(value) if isinstance(value, np.ndarray) else value for name, value in present.items()}

    def _place(self, array: NDArray[Any]) -> _Place:
        """Where the array lies in the file, once it has been written if it was not."""
        for written, place in self._written:
            if written is array:
                return place
        place = _Place(self._align(), array.dtype.str, array.shape, array.flags.f_contiguous)
        self._file.write(array.ravel("F" if place.fortran else "C").data)
        self._written.append((array, place))
        return place

    def _align(self) -> int:
        self._file.write(bytes(-self._file.tell() % _ALIGNMENT))
        return self._file.tell()


@contextmanager
def writing(path: Path | str) -> Iterator[DesignWriter]:
    with open(path, "wb") as file:
        writer = DesignWriter(file)
        yield writer
        index = json.dumps(writer.entries).encode()
        file.write(index + len(index).to_bytes(_LENGTH_BYTES, "little"))
        file.truncate()


def write_design(path: Path | str, design: Design) -> None:
    with writing(path) as writer:
        writer.add_design(design)


def write_batch(path: Path | str, batch: Iterable[tuple[Problem, Record]]) -> None:
    """Finite problems, each with a note, such as the truth that it was drawn from."""
    with writing(path) as writer:
        for problem, note in batch:
            writer.add(problem, note)


def read_design(path: Path | str) -> Design:
    file = _Mapped(path)
    (entry,) = file.entries
    described = file.note(entry, _Description)
    problem, linear = file.problem(entry["coded"]), file.problem(entry["linear"])
    lines = file.array(entry["lines"])
    return Design(problem, described.fitted, described.account, described.structure, lines, described.view, linear)


def read_problems(path: Path | str, linear: bool = True) -> list[Problem]:
    """The problems of a table or a batch, as the linear methods take them or as `fit_index` does."""
    file = _Mapped(path)
    return [file.problem(entry["linear" if linear else "coded"]) for entry in file.entries]


def read_batch(path: Path | str, kind: type[Note]) -> list[tuple[Problem, Note]]:
    file = _Mapped(path)
    return [(file.problem(entry["coded"]), file.note(entry, kind)) for entry in file.entries]


class _Mapped:
    def __init__(self, path: Path | str) -> None:
        self._bytes = np.memmap(path, mode="r")
        self._copies: dict[str, NDArray[Any]] = {}
        length = int.from_bytes(self._bytes[-_LENGTH_BYTES:].tobytes(), "little")
        self.entries = json.loads(self._bytes[-_LENGTH_BYTES - length : -_LENGTH_BYTES].tobytes())

    def array(self, stored: list[Any]) -> NDArray[Any]:
        place = _Place(*stored)
        return np.ndarray(place.shape, place.dtype, self._bytes, place.offset, order="F" if place.fortran else "C")

    def problem(self, fields: dict[str, Any]) -> Problem:
        """Only x stays mapped. Numba would compile its kernels again for vectors that are read-only."""
        places = {name: stored for name, stored in fields.items() if isinstance(stored, list)}
        arrays = {name: self.array(stored) if name == "x" else self._copy(stored) for name, stored in places.items()}
        return Problem(**{**fields, **arrays})

    def _copy(self, stored: list[Any]) -> NDArray[Any]:
        if (key := str(stored)) not in self._copies:
            self._copies[key] = self.array(stored).copy()
        return self._copies[key]

    def note(self, entry: dict[str, Any], kind: type[Note]) -> Note:
        return kind.model_validate_json(self.array(entry["note"]).tobytes())
