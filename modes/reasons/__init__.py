"""Why a mode can or cannot happen, in the terms of a first course in mechanics."""
