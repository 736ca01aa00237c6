"""An analysis's page."""

from html import escape
from typing import Any


def render_report(summary: dict[str, Any], exhibits: dict[str, Any]) -> str:
    return f"<!doctype html><meta charset=utf-8><p>Selected: {escape(', '.join(summary['selected']))}"
