"""The site folder: new data goes in beside the old, and one rename of the manifest publishes it.

Nothing that homecrawl did not write is ever overwritten or deleted. Data files are known by
their names, and the page's files by a checksum in their last line.
"""

import base64
import hashlib
import json
import os
import re
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

from homecrawl import files, site_format
from homecrawl.errors import UsageError
from homecrawl.site_format import MANIFEST, OFFLINE_CALLBACK, OFFLINE_MANIFEST

_BUILDING = ".homecrawl-building"
_DATA_FOLDER = re.compile(r"data-[0-9a-f]{16}")
_DATA_FILE = re.compile(r"[wptsfdn]\d+(?:-\d+)?\.(?:bin|js)")
_SEAL = re.compile(rb"(?:<!--|/\*) written by homecrawl ([0-9a-f]{8}) (?:-->|\*/)")
_DELETERS = 16
PAGE_FILES = ("index.html", "homecrawl.js", "homecrawl.css", "homecrawl.svg")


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


def data_bytes(out: Path, manifest: Mapping[str, Any]) -> int:
    with suppress(OSError, KeyError), os.scandir(out / manifest["folder"]) as listing:
        return sum(file.stat().st_size for file in listing)
    return 0


class Output:
    def __init__(self, out: Path, offline: bool) -> None:
        self._out, self._offline = out, offline
        self._building = os.path.join(out / _BUILDING, "")
        _remove_data(out / _BUILDING)
        os.makedirs(self._building, exist_ok=True)
        self._digests = 0
        self.files = self.bytes = 0

    def put(self, name: str, data: bytes) -> None:
        if self._offline:  # a page opened from disk may load scripts, but not fetch
            data = b'%b("%b");\n' % (OFFLINE_CALLBACK.encode(), base64.b64encode(data))
        name += ".js" if self._offline else ".bin"
        files.write_bytes(self._building + name, data)
        # A sum, so that the order of writing does not matter.
        self._digests += int.from_bytes(
            hashlib.sha1(name.encode() + data, usedforsecurity=False).digest()
        )
        self.files += 1
        self.bytes += len(data)

    def publish(
        self, described: Mapping[str, object], page: Mapping[str, str], say: Callable[[str], None]
    ) -> None:
        folder = f"data-{self._digests % 2**64:016x}"
        manifest = {
            "homecrawl": site_format.VERSION,
            "folder": folder,
            "offline": self._offline,
            **described,
        }
        if (self._out / folder).exists():  # the same data: mend it in place, for it may be in use
            for name in os.listdir(self._building):
                files.replace(self._building + name, self._out / folder / name)
        else:
            files.replace(self._out / _BUILDING, self._out / folder)
        text = json.dumps(manifest, ensure_ascii=False, separators=(",", ":"))
        script = (
            {OFFLINE_MANIFEST: f"{OFFLINE_CALLBACK}({json.dumps(text)});\n"}
            if self._offline
            else {}
        )
        for name, content in {**page, **script}.items():
            path, data = self._out / name, _sealed(name, content)
            if path.exists() and not _is_untouched(path):
                say(f"{path} has been edited, so it is left as it is. Delete it to get a new one.")
            elif not path.exists() or path.read_bytes() != data:
                files.write_atomic(path, data)
        files.write_atomic(self._out / MANIFEST, text.encode())
        if not script and (stale := self._out / OFFLINE_MANIFEST).exists() and _is_untouched(stale):
            stale.unlink()
        for path in self._out.iterdir():
            if path.name == _BUILDING or (
                _DATA_FOLDER.fullmatch(path.name) and path.name != folder
            ):
                _remove_data(path)


def _delete(paths: list[str]) -> None:
    for path in paths:
        os.unlink(path)


def _remove_data(folder: Path) -> None:
    with suppress(OSError):  # on Windows a file in use stays until the next build
        if not folder.is_symlink():
            stem = os.path.join(folder, "")
            paths = [stem + name for name in filter(_DATA_FILE.fullmatch, os.listdir(folder))]
            with ThreadPoolExecutor(_DELETERS) as threads:  # each deletion waits for the disk
                list(threads.map(_delete, (paths[n::_DELETERS] for n in range(_DELETERS))))
            folder.rmdir()
