"""Finding and following the contacts between shapes as their bodies move."""
