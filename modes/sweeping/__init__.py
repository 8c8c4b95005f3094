"""How the answer changes with one or two parameters."""
