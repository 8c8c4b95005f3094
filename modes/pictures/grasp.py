"""The picture of a grasp."""

from modes.case.case import Case
from modes.pictures.scene import Setting, Vectors, draw_scene
from modes.pictures.sheet import Destination, Sheet, check_picture, house_style, save


@house_style()
def plot_grasp(
    case: Case, path: Destination, *, forces: Vectors | None = None, caption: str = ""
) -> None:
    """Contacts, normals, friction cones and loads, in the plane or in space.

    `forces` [N] has one vector for each of the case's contacts, in order: the force on its first
    body, in world axes. `caption` is a sentence or two that goes under the title.
    """
    check_picture(path)
    sheet = Sheet(1, case.title, caption)
    draw_scene(sheet, sheet.panel(), Setting(case), forces=forces)
    save(sheet.finish(), path)
