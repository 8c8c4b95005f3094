"""Shapes in space: their mass properties and where they touch."""
