"""Pictures, as SVG, PNG or PDF. Importing this loads matplotlib, so do it where it is used."""

from modes.pictures.grasp import plot_grasp
from modes.pictures.sheet import Sheet, check_picture, house_style, save

__all__ = ["Sheet", "check_picture", "house_style", "plot_grasp", "save"]
