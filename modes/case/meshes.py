"""Reading STL, OBJ and PLY files."""

import io
import logging
import re
import warnings
from functools import lru_cache
from pathlib import Path

import numpy as np

from modes.case.table import LARGEST
from modes.errors import ModesError
from modes.files import read_bytes, read_text
from wrench.spatial.mesh import Mesh
from wrench.spatial.proximity import Index, face_normals
from wrench.vectors import Array

MAX_FACES = 2_000_000
MAX_BYTES = 700_000_000  # enough for that many faces as text
FORMATS = ("stl", "obj", "ply")
_WHAT = "mesh file"
_AGAIN = "export it again as STL, OBJ or PLY"


def read_mesh(path: Path, scale: float = 1.0) -> tuple[Array, Index, bool]:
    """Vertices (n, 3), triangles (m, 3) wound outwards, and whether they enclose a volume."""
    mesh = load_mesh(path)
    return mesh.vertices * scale, mesh.faces.copy(), mesh.closed


def load_mesh(path: Path) -> Mesh:
    """The mesh of a file, in the file's units. It is shared, and must not be changed."""
    if path.suffix.lower()[1:] not in FORMATS:
        raise ModesError(f"{path}: a mesh must be a .stl, .obj or .ply file; export it as one")
    try:
        status = path.stat()
    except (OSError, ValueError):
        return _load(path)  # which says what is wrong
    if not path.is_file():
        raise ModesError(f"{path}: is not an ordinary file; give the path of a {_WHAT}")
    return _remembered(path, status.st_ino, status.st_mtime_ns, status.st_ctime_ns, status.st_size)


@lru_cache(maxsize=4)
def _remembered(path: Path, *version: int) -> Mesh:
    """A sweep reads its case again for every value."""
    return _load(path)


def _load(path: Path) -> Mesh:
    kind = path.suffix.lower()[1:]
    vertices, faces = _parse(path, kind, _contents(path, kind))
    _limit(path, len(faces))
    if not len(faces):
        raise ModesError(f"{path}: has no faces that can be read as {kind.upper()}; {_AGAIN}")
    if faces.min() < 0 or faces.max() >= len(vertices):
        raise ModesError(f"{path}: a face names a vertex that is not there; {_AGAIN}")
    if not (np.abs(vertices) <= LARGEST).all():
        raise ModesError(f"{path}: has a coordinate that is not a finite number; {_AGAIN}")
    mesh = Mesh.of(vertices, faces)
    if not face_normals(mesh.vertices[mesh.faces]).any():
        raise ModesError(f"{path}: none of its faces has any area; {_AGAIN}")
    return mesh


def _limit(path: Path, faces: int) -> None:
    if faces > MAX_FACES:
        raise ModesError(
            f"{path}: has {faces:,} faces; the limit is {MAX_FACES:,} (2 million), so simplify it"
        )


def _contents(path: Path, kind: str) -> bytes:
    """The file as the parser takes it, once it is known to be whole and within the limit."""
    data = read_bytes(path, MAX_BYTES, _WHAT)
    if kind == "stl" and len(data) >= 84:
        count = int.from_bytes(data[80:84], "little")
        if len(data) == 84 + 50 * count:
            _limit(path, count)
            return data
    if kind == "ply":
        header = data[:65536].partition(b"end_header")[0]
        if declared := re.search(rb"element\s+face\s+(\d{1,18})", header):
            _limit(path, int(declared[1]))
        if re.search(rb"format\s+binary", header):
            return data
    _limit(path, data.count(b"\nf ") if kind == "obj" else data.count(b"endfacet"))
    if b"\0" in data[:4] and b"\0\0\0\0" not in data[:400]:
        return read_text(path, MAX_BYTES, _WHAT).encode()
    return data.removeprefix(b"\xef\xbb\xbf")


def _parse(path: Path, kind: str, data: bytes) -> tuple[Array, Index]:
    import trimesh

    log = logging.getLogger("trimesh")
    level = log.level
    log.setLevel(logging.CRITICAL)
    try:
        with warnings.catch_warnings(action="ignore"):
            mesh = trimesh.load(
                io.BytesIO(data), file_type=kind, force="mesh", process=False, skip_materials=True
            )
        return np.array(mesh.vertices, float), np.array(mesh.faces, np.intp).reshape(-1, 3)
    except Exception:  # the parsers fail in many ways on a damaged file
        raise ModesError(f"{path}: is damaged, or is not {kind.upper()}; {_AGAIN}") from None
    finally:
        log.setLevel(level)
