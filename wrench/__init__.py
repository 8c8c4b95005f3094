"""Mechanics at one instant: bodies, contacts, Jacobians, friction cones and their solvers."""
