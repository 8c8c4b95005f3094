"""Contact lists: CSV, JSON and NumPy files of points and normals, read as a stream."""
