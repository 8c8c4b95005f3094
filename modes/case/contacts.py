"""Reading `[[contact]]`, and detecting the contacts that the case leaves to its shapes."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from modes.case import schema, units
from modes.case.bodies import Placed, find_body
from modes.case.materials import Materials
from modes.case.table import Table, is_list
from modes.text import point_text
from wrench.layout import Layout
from wrench.scene import Contact, Material
from wrench.surfaces import surface_through
from wrench.touching import Touch
from wrench.vectors import Vec, add, mul

MAX_CONTACTS = 10_000
Pair = tuple[int, int]


class ContactReader:
    def __init__(self, top: Table, placed: list[Placed], gravity: Vec) -> None:
        self.top, self.placed, self.gravity = top, placed, gravity
        self.numbers = {one.body.name: i for i, one in enumerate(placed)}
        self.materials = Materials(top)
        tolerance = top.number("tolerance", units.LENGTH, "not negative")
        self.layout = Layout([one.figure for one in placed], tolerance)

    def read(self) -> list[Contact]:
        contacts, stated = [], set()
        settings: dict[Pair, Table] = {}
        names = set()
        for table in self.top.tables("contact", schema.Contact, MAX_CONTACTS):
            a, b = self._between(table)
            if (name := table.text("name")) and name in names:
                raise table.error("name", "is used twice; give each contact a name of its own")
            names.add(name)
            pair = (min(a, b), max(a, b))
            if any(key in table for key in ("point", "normal", "normal_angle")):
                material = self.materials.of(table, self._both(a, b))
                contacts.append(self._contact(name, a, b, self._stated(table, a, b), material))
                stated.add(pair)
            elif pair in settings:
                raise table.error("between", "this pair has settings already; merge the two tables")
            else:
                settings[pair] = table
        for pair, table in settings.items():
            self._check_settings(table, pair, pair in stated)
        for contact in self._detected(stated, settings):
            contacts.append(contact)
            if len(contacts) > MAX_CONTACTS:
                raise self.top.error("contact", f"more than {MAX_CONTACTS:,} touch, the limit")
        return self._numbered(contacts)

    def _both(self, a: int, b: int) -> str:
        return f'"{self.placed[a].body.name}" and "{self.placed[b].body.name}"'

    def _free(self, index: int) -> bool:
        return self.placed[index].body.kind == "free"

    def _between(self, table: Table) -> Pair:
        names = table.need("between", '["block", "world"]')
        if not is_list(names) or len(names) != 2:
            raise table.error("between", 'must name two bodies, as ["block", "world"]')
        a, b = (find_body(table, "between", name, self.numbers) for name in names)
        if a == b or not (self._free(a) or self._free(b)):
            raise table.error(
                "between", "must name two different bodies, at least one of them free"
            )
        return a, b

    def _check_settings(self, table: Table, pair: Pair, stated: bool) -> None:
        table.refuse(["radii"], "is for a contact with point and normal; shapes give their own")
        if stated:
            raise table.error(
                "",
                f"has no point, but other contacts of {self._both(*pair)} are stated, so none is "
                "detected; give point and normal, or move these settings into those contacts",
            )
        if any(self.placed[index].figure is None for index in pair):
            raise table.error(
                "", f"needs point and normal, since {self._both(*pair)} do not both have a shape"
            )
        if "friction" in table or self.materials.friction:
            self.materials.of(table, "")  # checked even if the two do not touch

    def _stated(self, table: Table, a: int, b: int) -> Touch:
        table.need("point", "[0, 0]")
        point = table.vector("point", units.LENGTH)
        angle = table.number("normal_angle", units.ANGLE)
        if angle is None:
            table.need("normal", "[0, 1]")
            normal = table.direction("normal")
        else:
            table.refuse(["normal"], "give normal or normal_angle, not both")
            normal = (math.cos(angle), math.sin(angle), 0.0)
        step = self.layout.tolerance(a, b)
        for index, inward in ((a, normal), (b, mul(-1.0, normal))):
            outline = self.layout.outline(index)
            if outline and outline.radius_at(point, step) is not None:
                ahead, behind = (outline.depth(add(point, mul(k * step, inward))) for k in (4, -4))
                if ahead < -step < step < behind:
                    table.warn(
                        "normal",
                        f'points out of "{self.placed[a].body.name}" or into '
                        f'"{self.placed[b].body.name}", but it is the direction in which the '
                        "first is pushed; reverse it, or swap the names in between",
                    )
                    break
        return Touch(point, normal, self._radii(table, a, b, point))

    def _radii(self, table: Table, a: int, b: int, point: Vec) -> tuple[float, float]:
        if "radii" in table:
            parts = table.items("radii", table.data["radii"], 2)
            first, second = (table.scalar("radii", r, units.LENGTH, infinite=True) for r in parts)
            first, second = (math.inf if math.isinf(r) else r for r in (first, second))
            hollow = min(first, second) < 0
            if (hollow and (max(first, second) < 0 or first + second >= 0)) or not first + second:
                raise table.error(
                    "radii",
                    "these surfaces cannot touch at one point; one must be rounded or flat (inf), "
                    "and a hollow (negative) must be wider than what lies in it",
                )
        else:
            tolerance = self.layout.tolerance(a, b)
            outlines = (self.layout.outline(a), self.layout.outline(b))
            of_a, of_b = (o.radius_at(point, tolerance) if o else None for o in outlines)
            first = of_a if of_a is not None else math.inf if of_b == 0 else 0.0
            second = of_b if of_b is not None else 0.0 if math.isinf(first) else math.inf
        return (0.0, math.inf) if first == second in (0.0, math.inf) else (first, second)

    def _detected(self, stated: set[Pair], settings: dict[Pair, Table]) -> Iterator[Contact]:
        dimension = self.top.context.dimension
        for pair in self.layout.close_pairs([self._free(i) for i in range(len(self.placed))]):
            if pair in stated:
                continue
            a, b = pair if self._free(pair[0]) else pair[::-1]
            both, tolerance = self._both(a, b), self.layout.tolerance(a, b)
            meeting = self.layout.meet(a, b, mul(-1.0, self.gravity))
            if meeting.overlap is not None:
                raise self.top.error(
                    "position",
                    f"{both} overlap near {point_text(meeting.overlap[:dimension])} by more than "
                    f"the tolerance of {tolerance:.3g} m; move one, or raise tolerance",
                )
            if meeting.gap is not None:
                self.top.warn(
                    "",
                    f"a gap of {meeting.gap:.3g} m between {both} is no contact (the tolerance is "
                    f"{tolerance:.3g} m); if they should touch there, move one or raise tolerance",
                )
            for doubt, point in meeting.doubts:
                place = point_text(point[:dimension])
                self.top.warn("", f"at {place}, {both} {doubt}; state the contact to choose")
            table = settings.get(pair)
            for touch in meeting.touches:
                name = table.text("name") if table else ""
                yield self._contact(name, a, b, touch, self.materials.of(table, both))

    def _contact(self, name: str, a: int, b: int, touch: Touch, material: Material) -> Contact:
        first, second = self.placed[a], self.placed[b]
        return Contact(
            name or f"{first.body.name}/{second.body.name}",
            a,
            b,
            first.state.attach(
                surface_through(touch.point, mul(-1.0, touch.normal), touch.radii[0])
            ),
            second.state.attach(surface_through(touch.point, touch.normal, touch.radii[1])),
            material,
        )

    @staticmethod
    def _numbered(contacts: list[Contact]) -> list[Contact]:
        """Contacts that share a name get a number each."""
        counts, last = Counter(contact.name for contact in contacts), Counter[str]()
        for index, contact in enumerate(contacts):
            if counts[contact.name] > 1:
                name = contact.name
                while name in counts:
                    last[contact.name] += 1
                    name = f"{contact.name} {last[contact.name]}"
                contacts[index] = replace(contact, name=name)
        return contacts
