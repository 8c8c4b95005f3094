"""Shapes in the plane: their mass properties and where they touch."""
