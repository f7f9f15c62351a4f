"""Reading the files that people edit, and replacing a file in one step."""

import os
import re
import time
from collections.abc import Iterator
from pathlib import Path

from w3lib.encoding import html_encoding, to_unicode

_BINARY = getattr(os, "O_BINARY", 0)
_COMMENT = re.compile(r"(?:^|\s)#.*")
_NEWLINE = re.compile(r"\r\n|\r|\n")
_INVISIBLE = re.compile("[\ufeff\u200b\x1a]")


def read_text(path: Path) -> str:
    """The text of a hand-edited file, whatever editor saved it; "" if there is none."""
    try:
        data = path.read_bytes()
    except FileNotFoundError:
        return ""
    return decode_text(data)


def decode_text(data: bytes, content_type: str = "", url: str | None = None) -> str:
    """Plain text, with \\n for every line end."""
    text = to_unicode(data, encoding_of(data, content_type, url))
    return _NEWLINE.sub("\n", text.removeprefix("\ufeff"))


def encoding_of(data: bytes, content_type: str = "", url: str | None = None) -> str:
    """The Python codec for plain text."""
    # The detector is made for HTML. With every `<` gone, it cannot obey a quoted `<meta charset>`.
    return html_encoding(content_type, data.replace(b"<", b" "), url=url)


def content_lines(text: str) -> Iterator[tuple[int, str]]:
    """Numbered lines without their comments. Blank ones are left out."""
    for number, line in enumerate(text.split("\n"), 1):
        if line := _COMMENT.sub("", _INVISIBLE.sub("", line)).strip():
            yield number, line


def unquoted(word: str) -> str:
    """A word without the quotes that cmd's `echo` or a spreadsheet leaves around it."""
    return word[1:-1] if len(word) > 1 and word[0] in "\"'“‘" and word[-1] in "\"'”’" else word


def read_bytes(path: str) -> bytes:
    """Without a buffer or a Path, which cost more than the system calls do."""
    with open(path, "rb", buffering=0) as file:
        return file.readall()


def write_bytes(path: str | Path, data: bytes, sync: bool = False) -> None:
    """Faster than `open` among many threads: it makes half as many system calls, and each one
    lets another thread take over."""
    file = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC | _BINARY, 0o666)
    try:
        rest = memoryview(data)
        while rest:
            rest = rest[os.write(file, rest) :]
        if sync:
            os.fsync(file)
    finally:
        os.close(file)


def replace(source: str | Path, target: str | Path) -> None:
    """`os.replace`, tried again while a virus scanner holds either file open."""
    for pause in (0.01, 0.05, 0.25, 1.0, 2.0):
        try:
            return os.replace(source, target)
        except PermissionError:
            time.sleep(pause)
    return os.replace(source, target)


def write_atomic(path: Path, data: bytes) -> None:
    temporary = path.with_name(f".{path.name}.homecrawl-tmp")
    write_bytes(temporary, data, sync=True)
    replace(temporary, path)
