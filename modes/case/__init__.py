"""Cases: from a file, or from code, to a scene."""
