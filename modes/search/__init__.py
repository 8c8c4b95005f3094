"""Finding every feasible mode of a rigid level."""
