"""A finite-element model of a round, soft fingertip pressed against a rigid, frictionless flat."""
