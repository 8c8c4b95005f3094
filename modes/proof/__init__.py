"""Certificates: writing the search down as a proof, and checking one."""
