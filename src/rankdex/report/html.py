"""The frame of every page: one offline file, one stylesheet, and text that stays text."""

from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from rankdex.core.wording import counted
from rankdex.report.words import NAME_END, NAME_START, fixed, label, named, number, percent, short

TEMPLATES = Path(__file__).parent / "templates"


def render(template: Path, **values: Any) -> str:
    """Fill a template, which may extend "base.html"."""
    environment = Environment(
        loader=FileSystemLoader([template.parent, TEMPLATES]),
        autoescape=True,
        undefined=StrictUndefined,
        lstrip_blocks=True,
    )
    environment.filters |= {"prose": _prose, "name": _name, "short": short, "label": label, "counted": counted}
    environment.filters |= {"number": number, "fixed": fixed, "percent": percent}
    return environment.get_template(template.name).render(values)


def _prose(sentence: str) -> Markup:
    return escape(sentence).replace(NAME_START, Markup("<bdi>")).replace(NAME_END, Markup("</bdi>"))


def _name(name: str) -> Markup:
    return _prose(named(name))
