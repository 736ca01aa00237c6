"""What the page draws beyond the summary, at a size that depends on neither the rows nor the columns."""

from rankdex.core.arrays import FloatArray, Record

PAPER_C = 1.6


class LinkExhibit(Record):
    """Some of the rows in the order of their index, and the fitted median with its 90% band along a `grid`."""

    index: FloatArray
    y: FloatArray
    censored: list[bool]
    grid: FloatArray
    centre: FloatArray
    lower: FloatArray
    upper: FloatArray


class PathExhibit(Record):
    """The ℓ1 path against ‖β‖₁."""

    terms: list[str]
    coefs: FloatArray
    norms: FloatArray
    chosen: int
    paper: float | None  # the place of the paper's C; None where C is undefined or beyond the path's end


class ComparisonExhibit(Record):
    """For each method, how much of its index each of the `columns` makes up."""

    columns: list[str]
    weights: dict[str, FloatArray]  # at length 1; a factor's is the length of its levels' weights
    unsigned: dict[str, list[bool]]  # a factor or a curve, whose weight is a size with no direction
    omitted: int


class Exhibits(Record):
    link: LinkExhibit | None
    path: PathExhibit
    comparison: ComparisonExhibit
