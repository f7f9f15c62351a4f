"""The site folder: new data goes in beside the old, and one rename of the manifest publishes it.

Nothing that homecrawl did not write is ever overwritten or deleted. Data files are known by
their names, and the page's files by a checksum in their last line.
"""

import hashlib
import json
import os
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from homecrawl import files, site_format
from homecrawl.errors import UsageError
from homecrawl.index.site import data_folders
from homecrawl.index.site.data_folders import DataFolder, Inventory, Tally
from homecrawl.site_format import MANIFEST, OFFLINE_CALLBACK, OFFLINE_MANIFEST

_BUILDING = ".homecrawl-building"
_SEAL = re.compile(rb"(?:<!--|/\*) written by homecrawl ([0-9a-f]{8}) (?:-->|\*/)")
PAGE_FILES = ("index.html", "homecrawl.js", "homecrawl-ui.js", "homecrawl.css", "homecrawl.svg")


def read_manifest(out: Path) -> dict[str, Any] | None:
    with suppress(OSError, ValueError):
        manifest = json.loads((out / MANIFEST).read_bytes())
        if isinstance(manifest, dict) and "homecrawl" in manifest:
            return manifest
    return None


def _checksum(content: bytes) -> str:
    """Git may change the line ends, which is no edit."""
    return hashlib.sha1(content.replace(b"\r", b"").strip(), usedforsecurity=False).hexdigest()[:8]


def _sealed(name: str, text: str) -> bytes:
    opening, closing = ("<!--", "-->") if name.endswith((".html", ".svg")) else ("/*", "*/")
    return f"{text}{opening} written by homecrawl {_checksum(text.encode())} {closing}\n".encode()


def _is_untouched(path: Path) -> bool:
    content = path.read_bytes()
    seal = _SEAL.search(content)
    return bool(seal and seal[1].decode() == _checksum(content.replace(seal[0], b"")))


def check_folder(out: Path) -> None:
    """Refuse a folder whose own files are in the way, before any work is done."""
    if out.exists() and not out.is_dir():
        raise UsageError(f"{out} is a file: give --out a folder")
    in_the_way = [MANIFEST] if (out / MANIFEST).exists() and not read_manifest(out) else []
    for name in (*PAGE_FILES, OFFLINE_MANIFEST) if not read_manifest(out) else ():
        if (out / name).is_dir() or (
            (out / name).exists() and not _SEAL.search((out / name).read_bytes())
        ):
            in_the_way.append(name)
    if in_the_way:
        raise UsageError(
            f"{out / in_the_way[0]} was not written by homecrawl and will not be overwritten: "
            f"move it, or use a folder of its own such as --out {out / 'search'}"
        )


class Output:
    """A site folder during a build. Until `publish`, the index that it had works as before."""

    def __init__(self, out: Path, offline: bool, before: Inventory, base: str | None) -> None:
        """`base` is the data folder that stays, if one does."""
        self._out, self._offline, self._before = out, offline, before
        self.inventory: Inventory = {base: replace(before[base])} if base else {}
        self.new_files = self.new_bytes = 0  # that the site did not have
        self._base = DataFolder(out / base, offline, self.inventory[base]) if base else None
        self._outdated: list[Path] = []

    def start_folder(self) -> DataFolder:
        """One at a time, each followed by `finish_folder`."""
        path = self._out / _BUILDING
        data_folders.remove_folder(path)
        path.mkdir(parents=True, exist_ok=True)
        return DataFolder(path, self._offline, Tally())

    def finish_folder(self, folder: DataFolder) -> str:
        """Give the folder its name, and return that."""
        name = f"data-{folder.tally.digest:016x}"
        target = self._out / name
        if target.exists():  # the same data: mend it in place, for it may be in use
            written = data_folders.data_files(folder.path)
            for file in written:
                files.replace(folder.path / file, target / file)
            self._outdated += [
                target / file for file in {*data_folders.data_files(target)} - {*written}
            ]
        else:
            files.replace(folder.path, target)
        if self._before.get(name) != folder.tally:
            self.new_files += folder.tally.files
            self.new_bytes += folder.tally.size
        self.inventory[name] = folder.tally
        return name

    def add_lone_file(self, name: str, data: bytes) -> str:
        """Write a file into a folder of its own, which keeps its name as long as the file stays
        the same. Returns that name."""
        folder = self.start_folder()
        folder.put(name, data)
        return self.finish_folder(folder)

    def read_from_base(self, name: str) -> bytes:
        assert self._base
        return self._base.read(name)

    def add_to_base(self, name: str, data: bytes) -> None:
        assert self._base
        self._base.put(name, data)
        self.new_files += 1
        self.new_bytes += len(data)

    def remove_from_base(self, name: str) -> None:
        """It goes once no manifest needs it."""
        assert self._base
        self._outdated.append(self._base.discount(name))

    def publish(
        self, described: Mapping[str, object], page: Mapping[str, str], say: Callable[[str], None]
    ) -> None:
        manifest = {"homecrawl": site_format.VERSION, "offline": self._offline, **described}
        text, page = json.dumps(manifest, ensure_ascii=False, separators=(",", ":")), dict(page)
        if self._offline:
            page[OFFLINE_MANIFEST] = f"{OFFLINE_CALLBACK}({json.dumps(text)});\n"
        for name, content in page.items():
            path, data = self._out / name, _sealed(name, content)
            if path.exists() and not _is_untouched(path):
                say(f"{path} has been edited, so it is left as it is. Delete it to get a new one.")
            elif not path.exists() or path.read_bytes() != data:
                files.write_atomic(path, data)
        files.write_atomic(self._out / MANIFEST, text.encode())
        self._remove_outdated()

    def _remove_outdated(self) -> None:
        script = self._out / OFFLINE_MANIFEST
        if not self._offline and script.exists() and _is_untouched(script):
            self._outdated.append(script)
        for path in self._outdated:
            with suppress(OSError):  # on Windows a file in use stays until the next build
                path.unlink()
        for name in os.listdir(self._out):
            is_data = name == _BUILDING or data_folders.FOLDER_NAME.fullmatch(name)
            if is_data and name not in self.inventory:
                data_folders.remove_folder(self._out / name)
