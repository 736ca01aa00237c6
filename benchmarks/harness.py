"""What every benchmark shares. A case file has `rows(quick)`, which yields a `Row` for each comparison."""

import time
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

HEADER = ("work", "size", "rankdex", "peer", "peer's time", "speed-up", "target", "answers agree", "peak memory")


@dataclass(frozen=True)
class Timing:
    seconds: float
    result: Any = None
    megabytes: float | None = None


@dataclass(frozen=True)
class Row:
    work: str
    size: str
    ours: Timing
    peer: str = ""
    theirs: Timing | None = None  # None where there is no peer, or it is not installed
    target: float | None = None  # the least peer's time ÷ ours; "at most 5 times the peer" is 1/5
    agree: bool | None = None

    @property
    def speed_up(self) -> float | None:
        return None if self.theirs is None else self.theirs.seconds / self.ours.seconds

    @property
    def missed(self) -> bool:
        return self.speed_up is not None and self.target is not None and self.speed_up < self.target

    def cells(self) -> tuple[str, ...]:
        return (
            self.work,
            self.size,
            _duration(self.ours.seconds),
            self.peer,
            _duration(self.theirs.seconds) if self.theirs else "not installed" * bool(self.peer),
            _ratio(self.speed_up),
            _ratio(self.target) + " **missed**" * self.missed,
            "" if self.agree is None else "yes" if self.agree else "**no**",
            "" if self.ours.megabytes is None else f"{_digits(self.ours.megabytes)} MB",
        )


def measure(work: Callable[[], Any], seconds: float = 1.0, memory: bool = True) -> Timing:
    """The least wall time of calls repeated for about `seconds`.

    Two untimed calls come first: one to warm up, and one traced for the peak of what Python and NumPy allocate.
    `memory=False` skips both, for a slow peer.
    """
    megabytes = None
    if memory:
        work()
        tracemalloc.start()
        work()
        megabytes = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
    times: list[float] = []
    while sum(times) < seconds and len(times) < 200:
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return Timing(min(times), result, megabytes)


def sparse_linear(n: int, p: int, active: int = 5, rho: float = 0.5, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Gaussian AR(rho) columns, `active` weights of ±1 at random places, and standard normal noise."""
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((p, n))
    for j in range(1, p):
        x[j] = rho * x[j - 1] + np.sqrt(1 - rho**2) * x[j]
    y = rng.choice([-1.0, 1.0], active) @ x[rng.choice(p, active, replace=False)] + rng.standard_normal(n)
    return np.ascontiguousarray(x.T), y


def _digits(value: float) -> str:
    return f"{float(f'{value:.3g}'):,.10g}"


def _duration(seconds: float) -> str:
    return f"{_digits(seconds * 1e3)} ms" if seconds < 1 else f"{_digits(seconds)} s"


def _ratio(ratio: float | None) -> str:
    if ratio is None:
        return ""
    return f"{_digits(ratio)}×" if ratio >= 1 else f"{_digits(1 / ratio)}× slower"
