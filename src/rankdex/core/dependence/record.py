"""What was found of the rows' structure, and estimated of the noise that they share."""

from rankdex.core.arrays import Record


class Lags(Record):
    """An autoregression of the innovations, at these numbers of steps."""

    steps: tuple[int, ...]
    weights: tuple[float, ...]
    left: float  # the share of the innovations' variance that it leaves


class Dependence(Record):
    """The parts of the noise, as variances relative to the residuals' own. The defaults mean independence.

    They add up to about 1, or to more for a series that wanders further than its rows have yet shown.
    """

    unit: float = 0.0  # shared by all the rows of a unit
    serial: float = 0.0  # shared by rows close in time, within a unit
    period: float = 0.0  # shared by all the units at one time
    white: float = 1.0  # a row's own
    memory: float = 1.0  # the time over which the serial part's correlation falls to 1/e, in the times' units
    drift: float = 0.0  # of a single series' slope, for each unit of time
    lags: Lags | None = None
    effective_share: float = 1.0  # of the rows, as evidence about a mean

    @property
    def independent(self) -> bool:
        return not (self.unit or self.serial or self.period or self.drift or self.lags)

    def scaled(self, factor: float) -> "Dependence":
        """The parts within units, relative to a variance that is 1 / `factor` times as large."""
        return self.model_copy(update={name: factor * getattr(self, name) for name in ("unit", "serial", "white")})

    @property
    def unit_share(self) -> float:
        return self.unit / (self.unit + self.serial + self.period + self.white)


class Structure(Record):
    """The unit and the order by which evidence is counted. The defaults mean independent rows."""

    unit: str | None = None
    unit_given: bool = False
    unit_count: int = 0
    unit_set_aside: bool = False  # it was found, and is no predictor
    unit_correlation: float | None = None  # of residuals within a unit, if that is how it was found
    order: str | None = None  # the column that tells the time
    order_given: bool = False
    file_order: bool = False

    def with_unit(self, name: str, set_aside: bool, correlation: float | None) -> "Structure":
        return self.model_copy(update={"unit": name, "unit_set_aside": set_aside, "unit_correlation": correlation})

    def with_order(self, name: str | None) -> "Structure":
        return self.model_copy(update={"order": name, "file_order": name is None})

    def sentences(self) -> list[str]:
        said = []
        by_unit = f"vidence is counted by {self.unit!r}, which has {self.unit_count:,} values"
        if self.unit_given:
            said.append(f"E{by_unit}.")
        elif self.unit_correlation is not None:
            said.append(
                f"Rows with the same {self.unit!r} are alike (residuals correlate at {self.unit_correlation:.2f}), "
                f"so it is taken as the unit{', not as a driver' * self.unit_set_aside}: e{by_unit}. "
                "--fold-group names another."
            )
        elif self.unit is not None:
            said.append(f"Each {self.unit!r} is a series of its own, so it is taken as the unit: e{by_unit}.")
        order = "the file's order" if self.file_order else f"the order of {self.order!r}"
        order += f" within each {self.unit!r}" * (self.unit is not None)
        if self.order_given:
            said.append(f"Evidence allows for serial dependence in {order}.")
        elif self.file_order or self.order is not None:
            said.append(
                f"Rows that are close in {order} are alike, so it is taken as time: evidence allows for serial "
                "dependence. --time names another order."
            )
        return said
