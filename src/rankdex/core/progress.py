"""Progress within a long piece of work. Nothing is shown unless the caller of that work listens."""

from collections.abc import Callable

Listener = Callable[[str, int, int | None], None]

listeners: list[Listener] = []


def progress(what: str, done: int, total: int | None = None) -> None:
    """Tell that `done` of `total` things are done, as in `progress("refits", 40, 100)`. Cheap, and safe in threads."""
    for listener in listeners:
        listener(what, done, total)
