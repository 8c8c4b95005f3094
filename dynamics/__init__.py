"""Mechanics over time: the compliant contact law and its simulator."""
