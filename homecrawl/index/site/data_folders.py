"""The data folders of a site. Each is named after the files that it was written with."""

import base64
import hashlib
import os
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from homecrawl import files
from homecrawl.site_format import OFFLINE_CALLBACK

FOLDER_NAME = re.compile(r"data-[0-9a-f]{16}")
_FILE_NAME = re.compile(r"[a-z]\d+(?:-\d+)?\.(?:bin|js)")
_DELETERS = 16


@dataclass
class Tally:
    """Stands for a set of files: it changes if any of them does."""

    digest: int = 0  # a sum, so that the order of the files does not matter
    files: int = 0
    size: int = 0

    def count(self, name: str, data: bytes, sign: int = 1) -> None:
        """Add a file, or with a sign of -1 take it away."""
        digest = hashlib.sha1(name.encode() + data, usedforsecurity=False).digest()
        self.digest = (self.digest + sign * int.from_bytes(digest)) % 2**64
        self.files += sign
        self.size += sign * len(data)


Inventory = dict[str, Tally]  # by folder


def take_inventory(out: Path) -> Inventory:
    """Reads every data file, since a power cut can leave one zeroed with its size and date."""
    inventory = {}
    for folder in filter(FOLDER_NAME.fullmatch, os.listdir(out) if out.is_dir() else ()):
        tally, stem = Tally(), os.path.join(out, folder, "")
        with suppress(OSError):
            for name in filter(_FILE_NAME.fullmatch, os.listdir(stem)):
                tally.count(name, files.read_bytes(stem + name))
        if tally.files:
            inventory[folder] = tally
    return inventory


class DataFolder:
    """Reads and writes the files of one folder, in the plain or in the offline form."""

    def __init__(self, path: Path, offline: bool, tally: Tally) -> None:
        self.path, self.tally = path, tally
        self._offline, self._stem = offline, os.path.join(path, "")

    def file_name(self, name: str) -> str:
        return f"{name}.js" if self._offline else f"{name}.bin"

    def put(self, name: str, data: bytes) -> None:
        if self._offline:  # a page opened from disk may load scripts, but not fetch
            data = b'%b("%b");\n' % (OFFLINE_CALLBACK.encode(), base64.b64encode(data))
        files.write_bytes(self._stem + self.file_name(name), data)
        self.tally.count(self.file_name(name), data)

    def read(self, name: str) -> bytes:
        data = (self.path / self.file_name(name)).read_bytes()
        return base64.b64decode(data.split(b'"')[1]) if self._offline else data

    def discount(self, name: str) -> Path:
        """Take a file off the tally. Returns its path, for the caller to delete."""
        path = self.path / self.file_name(name)
        self.tally.count(path.name, path.read_bytes(), -1)
        return path


def data_files(folder: Path) -> list[str]:
    return list(filter(_FILE_NAME.fullmatch, os.listdir(folder)))


def remove_folder(folder: Path) -> None:
    """Files that are not data files stay, and the folder with them."""
    with suppress(OSError):  # on Windows a file in use stays until the next build
        if not folder.is_symlink():
            stem = os.path.join(folder, "")
            paths = [stem + name for name in data_files(folder)]
            with ThreadPoolExecutor(_DELETERS) as threads:  # each deletion waits for the disk
                list(threads.map(_delete, (paths[n::_DELETERS] for n in range(_DELETERS))))
            folder.rmdir()


def _delete(paths: list[str]) -> None:
    for path in paths:
        os.unlink(path)
