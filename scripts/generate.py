"""Draw a batch of replications of one model, at each design and p, and write them as designs."""

from pathlib import Path

from rankdex.pipeline.stage import run_stage
from rankdex.studies.batches import Named, replications
from rankdex.tables.design_file import write_batch


def main(
    model: Named,
    designs: list[Named],
    n: int,
    p: list[int],
    active: int,
    seed: int,
    first: int,
    count: int,
    output: Path,
    index: str | None = None,
) -> None:
    write_batch(output, replications(model, designs, n, p, active, seed, range(first, first + count), index))


if __name__ == "__main__":
    run_stage(main)
