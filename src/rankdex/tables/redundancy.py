"""Copies and exact linear combinations among the columns.

"Exact" means to the rounding of the numbers themselves, so that columns which are merely close, such as the powers
of one variable, all stay. Which column of a relation goes never depends on its position, scale or levels' names.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from rankdex.core.problem import Floats, Ints
from rankdex.tables.observations import Observations

MOST_COLUMNS_COMBINED = 5_000  # the search for combinations is cubic in the columns
_MANY_INDICATORS = 12
_BLOCK_CELLS = 1 << 20
_TRIAL_ROWS = 10_000  # a relation in all the rows holds in any of them, so a long table is tried on a few first


@dataclass(frozen=True)
class Redundant:
    columns: list[int]  # of the matrix, all in one group
    sources: list[int]  # the groups that stay and determine them
    copy: bool


class _Standardised:
    """The columns centred and of length 1, a block of rows at a time, so that the matrix is never copied."""

    def __init__(self, x: Floats) -> None:
        low, high = x.min(axis=0), x.max(axis=0)
        self.x, self.mean = x, np.where(low == high, low, x.mean(axis=0))
        self.scale = np.where(low == high, 1.0, high - low)
        probe = np.random.default_rng(0).standard_normal(len(x))
        squares, projection, start = np.zeros(x.shape[1]), np.zeros(x.shape[1]), 0
        for block in self.blocks(slice(None)):
            squares += np.einsum("ij,ij->j", block, block)
            projection += probe[start : start + len(block)] @ block
            start += len(block)
        squares[low == high] = 1.0
        self.scale = self.scale * np.sqrt(squares)
        self.fingerprint = projection**2 / squares  # equal for copies, whatever their scale and sign
        # Files hold about 15 digits, and fewer of them tell values apart the further these lie from zero.
        self.rounding = np.minimum(1e-12 + 4e-15 * np.abs(self.mean) * np.sqrt(len(x)) / self.scale, 1e-6)

    def blocks(self, columns: Ints | slice) -> Iterator[Floats]:
        mean, scale = self.mean[columns], self.scale[columns]
        step = max(_BLOCK_CELLS // len(mean), min(len(mean), 1024))
        for start in range(0, len(self.x), step):
            block = self.x[start : start + step, columns] - mean
            block /= scale
            yield block

    def distinct_rows(self, columns: Ints) -> int:
        probe = np.random.default_rng(0).standard_normal(len(columns))
        return len(np.unique(np.concatenate([(block * probe).sum(axis=1) for block in self.blocks(columns)])))

    def relations(self, columns: Ints) -> Floats:
        """An orthonormal basis of the combinations of these columns that vanish."""
        triangle = np.zeros((len(columns), len(columns)))
        for block in self.blocks(columns):
            triangle = np.asarray(np.linalg.qr(np.vstack([triangle, block]), mode="r"))
        _, lengths, directions = np.linalg.svd(triangle)
        return directions[lengths <= np.abs(directions) @ self.rounding[columns]].T

    def near_relations(self, columns: Ints) -> tuple[Ints, Floats]:
        """The columns in combinations that nearly vanish, and those combinations.

        The Gram matrix is quick, but sees only half the digits.
        """
        gram = np.zeros((len(columns), len(columns)))
        for block in self.blocks(columns if len(columns) < self.x.shape[1] else slice(None)):
            gram += block.T @ block
        try:
            np.linalg.cholesky(gram - 1e-9 * np.eye(len(columns)))
        except np.linalg.LinAlgError:
            values, vectors = np.linalg.eigh(gram)
            combinations = vectors[:, values < 2e-9]
            involved = np.linalg.norm(combinations, axis=1) > 1e-10
            return columns[involved], combinations[involved]
        return columns[:0], gram[:0, :0]

    def all_vanish(self, columns: Ints, combinations: Floats) -> bool:
        """Whether each is exact, as among indicators, so that the slow and careful `relations` is not needed."""
        squares = sum(np.square(block @ combinations).sum() for block in self.blocks(columns))
        return bool(np.sqrt(squares) <= (self.rounding[columns] @ np.abs(combinations)).min())


def find_redundant(x: Floats, groups: Ints, names: list[str], kept: set[int], seen: Observations) -> list[Redundant]:
    """What to remove so that no column follows from others. `groups` is sorted, and no column is constant.

    With as many columns as rows every column follows from the rest, so then only copies are removed.
    """
    possible = np.arange(len(groups))
    if len(groups) <= MOST_COLUMNS_COMBINED and (step := len(x) // max(_TRIAL_ROWS, 4 * len(groups))) > 1:
        possible = _Standardised(x[::step]).near_relations(possible)[0]
        if not len(possible):
            return []
    z = _Standardised(x)
    members = np.split(np.arange(len(groups)), np.flatnonzero(np.diff(groups)) + 1)

    def claim(group: int) -> tuple[bool, bool]:
        """Why a group should outlast the others. A copy of the response stays, so that it is warned of."""
        return group in kept, len(members[group]) == 1 and _ranks_alike(x[:, members[group][0]], seen)

    def plainness(group: int) -> tuple[int, str]:
        return len(names[group]), names[group]  # "age" stays and "age_copy" goes

    copies = _copies(z, members, lambda group: ([not reason for reason in claim(group)], plainness(group)))
    left = np.setdiff1d(possible, [column for copy in copies for column in copy.columns])
    if not 0 < len(left) < min(len(x), MOST_COLUMNS_COMBINED + 1):
        return copies
    suspects, relations = z.near_relations(left)
    if not len(suspects):
        return copies
    if len(np.unique(groups[suspects])) - 2 > z.distinct_rows(suspects) > 8:
        return copies  # wide data in disguise: many measurements of a few subjects, each repeated over several rows
    if not z.all_vanish(suspects, relations):
        relations = z.relations(suspects)
    if not relations.size:
        return copies

    candidates = []
    for group in np.unique(groups[suspects]).tolist():
        inside = np.flatnonzero(groups[suspects] == group)
        # A factor of many levels, such as the patient, yields indicators so that the treatment it implies can stay.
        turn = (claim(group), len(members[group]) <= _MANY_INDICATORS)
        if len(inside) == len(members[group]):
            candidates.append(_Candidate(inside, (*turn, False), plainness(group)))
        if len(members[group]) > 1:
            for at in inside:
                oddness = seen.oddness(x[:, suspects[at]].astype(np.int64))[:, 1]
                candidates.append(
                    _Candidate(np.array([at]), (*turn, True), (-oddness[0], -oddness[1], *plainness(group)))
                )
    removed = _eliminate(relations, candidates)

    gone = np.concatenate(removed)
    recipes = np.abs(np.linalg.lstsq(relations[gone].T, relations.T)[0])  # each removed column from those that stay
    recipes[:, gone] = 0
    found = []
    for group in np.unique(groups[suspects[gone]]):
        own = groups[suspects[gone]] == group
        sources = set(groups[suspects[recipes[own].max(axis=0) > 1e-8]].tolist()) - {group}
        found.append(Redundant(suspects[gone[own]].tolist(), sorted(sources), copy=False))
    return copies + found


def _ranks_alike(column: Floats, seen: Observations) -> bool:
    def rises(sign: int, rows: slice) -> bool:
        values = sign * column[rows]
        return bool((np.diff(values[np.lexsort((values, seen.ranks[rows]))]) >= 0).all())

    return any(rises(sign, slice(1000)) and rises(sign, slice(None)) for sign in (1, -1))  # most fail early


def _copies(z: _Standardised, members: list[Ints], preference: Callable[[int], Any]) -> list[Redundant]:
    marks = np.sqrt(np.add.reduceat(z.fingerprint, [columns[0] for columns in members]))
    slack = 10 * np.array([z.rounding[columns].sum() for columns in members])
    order = np.argsort(marks)
    near = np.diff(marks[order]) <= slack[order][1:] + slack[order][:-1]
    found = []
    for run in np.split(order, np.flatnonzero(~near) + 1):
        originals: list[int] = []
        for group in sorted(run.tolist(), key=preference) if len(run) > 1 else ():
            own = members[group]
            same_size = (other for other in originals if len(members[other]) == len(own))
            twins = (other for other in same_size if z.relations(np.r_[own, members[other]]).shape[1] == len(own))
            if (twin := next(twins, None)) is None:
                originals.append(group)
            else:
                found.append(Redundant(own.tolist(), [twin], copy=True))
    return found


@dataclass(frozen=True)
class _Candidate:
    rows: Ints  # of the matrix of relations
    turn: tuple[Any, ...]  # earlier turns go first
    tie_break: tuple[Any, ...]  # the largest goes first


def _eliminate(relations: Floats, candidates: list[_Candidate]) -> list[Ints]:
    """Remove candidates until no relation is left: a Cholesky factorisation of the relations' projector.

    The pivot is the column with the largest share in the relations, which in "total = a + b" is the total.
    """
    candidates = sorted(candidates, key=lambda candidate: candidate.tie_break, reverse=True)
    turns = sorted({candidate.turn for candidate in candidates})
    turn = [turns.index(candidate.turn) for candidate in candidates]
    rows = np.concatenate([candidate.rows for candidate in candidates])
    sizes = np.array([len(candidate.rows) for candidate in candidates])
    starts = np.cumsum(sizes) - sizes

    factor = np.zeros_like(relations)
    shares = np.einsum("ij,ij->i", relations, relations)
    removed: list[Ints] = []
    done = 0
    while done < relations.shape[1]:
        order = np.lexsort((-(np.add.reduceat(shares[rows], starts) / sizes).round(6), turn))
        for at in order[np.minimum.reduceat(shares[rows], starts)[order] > 1e-12]:
            pivot = candidates[at].rows
            column = relations @ relations[pivot].T - factor[:, :done] @ factor[pivot, :done].T
            values, vectors = np.linalg.eigh(column[pivot])
            if values[0] > 1e-12:  # every one of its columns follows from other groups
                break
        else:
            break
        factor[:, done : done + len(pivot)] = step = column @ vectors / np.sqrt(values)
        shares -= np.einsum("ij,ij->i", step, step)
        removed.append(pivot)
        done += len(pivot)
    return removed
