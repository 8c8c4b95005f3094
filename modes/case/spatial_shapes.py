"""Reading a body's shapes in space."""

from modes.case.table import Table
from wrench.touching import Figure


def read_figure(body: Table) -> Figure | None:
    """The body's shapes in its own frame."""
    raise body.error("shape", "3D shapes are not supported; state the contacts instead")
