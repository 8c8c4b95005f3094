"""Reading text as people save it, and writing files whole or not at all."""

import codecs
import os
import re
import secrets
from collections.abc import Iterable
from pathlib import Path

from modes.errors import ModesError


def read_bytes(path: Path, limit: int, what: str) -> bytes:
    """The contents of a file of at most `limit` bytes; `what` is the kind of file expected."""
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except FileNotFoundError:
        raise ModesError(f"{path}: there is no such file; give the path of a {what}") from None
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise ModesError(f"{path}: cannot be read ({cause}); give the path of a {what}") from None
    if len(data) > limit:
        raise ModesError(f"{path}: is larger than {limit // 10**6} MB, the limit for a {what}")
    return data


def read_text(path: Path, limit: int, what: str) -> str:
    """Text in UTF-8, UTF-16 or UTF-32, with or without a byte-order mark, with any line ends."""
    data = read_bytes(path, limit, what)
    if data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        encoding = "utf-32"
    elif data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-16"
    elif b"\0" in data[:2]:
        encoding = "utf-16-be" if data[0] == 0 else "utf-16-le"
    else:
        encoding = "utf-8"
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ModesError(
            f"{path}: line {line} is not {encoding.upper()} text; save the {what} as UTF-8"
        ) from None
    return re.sub(r"\r+\n?", "\n", text.lstrip("\ufeff").rstrip("\x1a"))


def check_output(path: Path, inputs: Iterable[Path]) -> None:
    """Refuse, before any work is done, a destination that is an input or cannot be a file."""
    try:
        if path.exists() and any(s.exists() and path.samefile(s) for s in inputs):
            raise ModesError(f"{path}: is an input and would be overwritten; choose another name")
        if path.exists() and not path.is_file():
            raise ModesError(f"{path}: is not an ordinary file; give the name of a file")
        if not path.parent.is_dir():
            raise ModesError(f"{path}: there is no folder {path.parent}; create it first")
    except OSError as error:
        raise ModesError(f"{path}: cannot be written ({error.strerror})") from None


def write_whole(path: Path, data: bytes) -> None:
    """Write beside the destination and then rename, so that no reader sees half a file."""
    target = path.resolve()
    draft = target.with_name(f".modes-{secrets.token_hex(6)}.tmp")
    try:
        try:
            draft.write_bytes(data)
            os.replace(draft, target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise ModesError(
            f"{path}: cannot be written ({error.strerror}); choose another place"
        ) from None
