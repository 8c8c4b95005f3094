"""A case: a checked description of a scene and its starting state."""

import copy
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Unpack

from modes.case import schema, units
from modes.case.bodies import read_bodies, read_loads
from modes.case.contacts import ContactReader
from modes.case.expressions import RESERVED, canonical
from modes.case.schema import Number
from modes.case.table import Context, Table, is_list
from modes.errors import offer, quoted
from wrench.scene import Scene, State

FORMAT = 1
GRAVITY = 9.81  # [m/s²]


class Case:
    """Bodies, contacts and loads. The keywords are the top-level keys of a case file.

    Raises `CaseError` if they describe no valid scene.
    """

    title: str
    description: str
    parameters: dict[str, float]  # in SI units
    warnings: tuple[str, ...]

    def __init__(self, **document: Unpack[schema.Document]) -> None:
        self._read(copy.deepcopy(document), "case", Path(), {})

    def with_parameters(self, /, **values: Number) -> "Case":
        """The same case with other values for some of its parameters."""
        return build(self._document, self._source, self._folder, {**self._changes, **values})

    def __repr__(self) -> str:
        return f"<Case {self.title or self._source!r}: {len(self._scene.contacts)} contacts>"

    def _read(
        self,
        document: Mapping[str, Any],
        source: str,
        folder: Path | None,
        changes: Mapping[str, Number],
    ) -> None:
        context = Context(source, folder)
        version = document.get("format", FORMAT)
        if version != FORMAT or isinstance(version, bool):
            raise Table({}, "", None, context).error(
                "format",
                f"this release reads format {FORMAT}, not {quoted(version)}; upgrade modes",
            )
        top = Table(document, "", schema.Document, context)
        self.title, self.description = top.text("title"), top.text("description")
        _read_parameters(top.table("parameters", None), changes)
        context.dimension_from, context.dimension = next(_vector_lengths(document), ("", 2))
        if context.dimension != 2:
            raise top.error(
                context.dimension_from, "has 3 numbers, but only 2D cases are supported"
            )
        gravity = top.vector("gravity", units.ACCELERATION, (0.0, -GRAVITY, 0.0))
        placed = read_bodies(top)
        self._scene = Scene(
            context.dimension,
            gravity,
            tuple(one.body for one in placed),
            tuple(ContactReader(top, placed, gravity).read()),
            tuple(read_loads(top, placed)),
        )
        self._state = State(tuple(one.state for one in placed))
        self._document, self._source, self._folder = document, source, folder
        self._changes = changes
        self.parameters = context.parameters
        self.warnings = tuple(dict.fromkeys(context.warnings))


def build(
    document: Mapping[str, Any], source: str, folder: Path | None, changes: Mapping[str, Number]
) -> Case:
    """A case from a parsed file; `source` names it in messages."""
    case = Case.__new__(Case)
    case._read(document, source, folder, changes)
    return case


def _read_parameters(table: Table, changes: Mapping[str, Number]) -> None:
    context = table.context
    known = {canonical(str(name)) for name in table.data}
    changes = {canonical(name): value for name, value in changes.items()}
    for name in sorted(changes.keys() - known):
        choice = offer(name, map(str, table.data), "parameters")
        raise table.error("", f"there is no {quoted(name)} to set; {choice}")
    for key, default in table.data.items():
        name = canonical(str(key))
        if name in RESERVED or not name.isidentifier():
            raise table.error(
                str(key), "cannot be a name; use letters, digits and _, and not t, q or v alone"
            )
        value, unit = table.constant(key, changes.get(name, default))
        if name in changes and unit is not None and isinstance(default, str):
            usual = table.constant(key, default)[1]
            if usual not in (None, unit):
                raise table.error(
                    key, f"{quoted(changes[name])} has the wrong unit; this parameter takes {usual}"
                )
        context.parameters[name] = value
        if unit is not None:
            context.parameter_units[name] = unit


_VECTORS = ("gravity", "position", "com", "velocity", "point", "normal", "force", "box", "plane")


def _vector_lengths(table: object, where: str = "") -> Iterator[tuple[str, int]]:
    """The keys that show whether a case is 2D or 3D, and what each shows."""
    for key, value in table.items() if isinstance(table, Mapping) else ():
        if key in _VECTORS and is_list(value) and len(value) in (2, 3):
            yield f"{where}{key}", len(value)
        elif key in (("shape",) if where else ("body", "contact", "load")) and "shape" not in where:
            for number, item in enumerate(value if is_list(value) else [value], 1):
                yield from _vector_lengths(item, f"{where}{key} {number}: ")
