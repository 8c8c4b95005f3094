"""`modes examples`."""

import click

from modes.case.source import example_text, example_titles
from modes.output import report, terminal
from modes.results import JSON_FORMAT

from .shared import (
    each,
    json_option,
)


@click.command("examples")
@click.argument("name", required=False)
@json_option
def command(name: str | None, as_json: bool) -> None:
    """List the shipped examples, or print one to start a case from."""

    def job(_: str) -> int:
        head = {"format": JSON_FORMAT, "warnings": []}
        if name is not None and as_json:
            terminal.emit({**head, "name": name, "text": example_text(name)})
        elif name is not None:
            click.echo(example_text(name), nl=False)
        elif as_json:
            listed = [{"name": n, "title": title} for n, title in example_titles().items()]
            terminal.emit({**head, "examples": listed})
        else:
            terminal.show(report.table(("example", "title"), list(example_titles().items())))
        return 0

    each([""], as_json, job)
