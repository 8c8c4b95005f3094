"""`modes explain`."""

from typing import Any

import click

import modes

from .shared import (
    LEVELS,
    UNDECIDED,
    budget_option,
    each,
    json_option,
    load,
    present,
    set_option,
)


@click.command("explain")
@click.argument("case")
@click.argument("mode")
@set_option
@click.option("--level", type=LEVELS, help="Default: the first level that analyze runs.")
@budget_option
@json_option
def command(case: str, mode: str, settings: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Say why one mode can or cannot happen."""

    def job(source: str) -> int:
        result = modes.explain(load(source, settings), mode, **options)
        present(source, result, as_json, lambda report: report.explanation_report(result))
        return UNDECIDED if result.feasible is None else 0

    each([case], as_json, job)
