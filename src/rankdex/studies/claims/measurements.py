"""What a batch of replications showed of one claim."""

from rankdex.core.arrays import Record


class Measurements(Record):
    claim: str
    points: list[tuple[str, float, dict[str, float]]]  # the series, the place along it, and what was measured there
