"""One body among its contacts: closure, quality measures, and the forces that carry a load."""
