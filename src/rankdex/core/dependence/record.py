"""What was estimated of the noise that rows share."""

from rankdex.core.arrays import Record


class Dependence(Record):
    """The parts of the noise, as variances relative to the residuals' own. The defaults mean independence.

    They add up to about 1, or to more for a series that wanders further than its rows have yet shown.
    """

    unit: float = 0.0  # shared by all the rows of a unit
    serial: float = 0.0  # shared by rows close in time, within a unit
    white: float = 1.0  # a row's own
    memory: float = 1.0  # the time over which the serial part's correlation falls to 1/e, in the times' units
    effective_share: float = 1.0  # of the rows, as evidence about a mean

    @property
    def independent(self) -> bool:
        return self.unit == 0 and self.serial == 0
