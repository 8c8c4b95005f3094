"""The planner: contact-mode sequences that take a body to a goal."""
