"""The HTML files of a built site, read in place as if they were a cache."""

import os
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from urllib.parse import quote

import msgspec

from homecrawl import files, urls
from homecrawl.reasons import Reason, Refusal
from homecrawl.site_format import FOLDER_ROOT, MANIFEST
from homecrawl.storage.cache import FORMAT, Cache, Damaged, Entry, Stamp

_PLAIN = "/!$&'()*+,;=:@[]~"  # what a browser leaves as it is in a link's path
_ERROR_PAGES = ("404.html", "404/index.html")  # what static hosts send for a missing page
_LARGEST_MARK = 2**61 - 1


def html_files(root: Path) -> Iterator[str]:
    """The pages that a host would serve, as paths below `root`. Dot-names, links that lead outside,
    and homecrawl's own search page and cached pages are not among them."""
    for folder, subfolders, names in os.walk(root):
        subfolders[:] = [name for name in subfolders if not name.startswith(".")]
        present, place = set(names), Path(folder)
        if not is_published(place.resolve(), root):  # a junction, on Windows
            subfolders.clear()
            continue
        prefix = "" if place == root else f"{place.relative_to(root).as_posix()}/"
        for name in names:
            stem, _, ending = name.rpartition(".")
            is_ours = f"{stem}.url" in present or (name == "index.html" and MANIFEST in present)
            is_page = ending.lower() in ("html", "htm") and not name.startswith(".")
            if is_page and not is_ours and _is_served(os.path.join(folder, name), root):
                yield prefix + name


def _is_served(path: str, root: Path) -> bool:
    is_inside = not os.path.islink(path) or is_published(Path(path).resolve(), root)
    return is_inside and os.path.isfile(path)


def is_published(path: Path, root: Path) -> bool:
    """Both paths must be resolved."""
    return path.is_relative_to(root) and not any(p[0] == "." for p in path.relative_to(root).parts)


def as_url_path(name: str) -> str:
    return quote(name, _PLAIN, errors="surrogateescape")


def _url(name: str) -> str:
    return urls.without_index_file(FOLDER_ROOT + as_url_path(name))


class BuiltSite(Cache):
    """Nothing is written under `root`. The workers find the files by a list kept in `folder`."""

    def __init__(self, root: Path, folder: Path, most_bytes: int) -> None:
        super().__init__(folder)
        self.root, self._most_bytes = root, most_bytes
        self._root_stem = os.path.join(root, "")
        self._list, self._version = os.fspath(folder / "files.msgpack"), 0

    def keys(self) -> Iterator[str]:
        names = {urls.key(_url(name)): os.fsencode(name) for name in html_files(self.root)}
        files.write_atomic(Path(self._list), data := msgspec.msgpack.encode(names))
        self._version = hash(data)
        return iter(names)

    def _name(self, key: str) -> str:
        return os.fsdecode(_read_list(self._list, self._version)[key])

    def stamp(self, key: str) -> Stamp:
        file = os.stat(self._root_stem + self._name(key))
        # The change time too, since some generators give every build's files one date.
        mark = (file.st_mtime_ns * 31 + file.st_ctime_ns) * 31 + file.st_size
        return Stamp(mark % _LARGEST_MARK + 1, file.st_size, max(file.st_mtime_ns, 0))

    def _files_of(self, key: str, file_type: str) -> list[str]:
        return [self._root_stem + self._name(key)]

    def read_entry(self, key: str) -> Entry:
        name = self._name(key)
        entry = Entry(_url(name), FORMAT, content_type="text/html")
        if name in _ERROR_PAGES:
            entry.body, entry.problem = "none", str(Refusal(Reason.NOT_FOUND))
        elif self.stamp(key).size > self._most_bytes:
            entry.body, entry.problem = "none", str(Refusal(Reason.TOO_LARGE, "see limits.body_mb"))
        return entry

    def body(self, entry: Entry) -> bytes:
        try:
            return files.read_bytes(self._root_stem + self._name(urls.key(entry.url)))
        except FileNotFoundError:
            raise Damaged("the file has gone") from None


@lru_cache(maxsize=1)
def _read_list(path: str, _version: int) -> dict[str, bytes]:
    return msgspec.msgpack.decode(files.read_bytes(path), type=dict[str, bytes])
