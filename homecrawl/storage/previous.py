"""cache/previous/: the last good copy of each page whose text a refresh has replaced."""

import msgspec

from homecrawl.storage.cache import Cache, Damaged, Entry
from homecrawl.workspace import Workspace


def previous_copies(workspace: Workspace) -> Cache:
    return Cache(workspace.previous, workspace.state / "incoming-previous")


def set_aside(cache: Cache, previous: Cache, entry: Entry) -> None:
    """Copy a pair to `previous`, and to the disk itself, before it is replaced."""
    try:
        body = cache.body(entry)
    except Damaged:
        return
    previous.recover()
    previous.write(as_live(entry), body, previous.entry(entry.url) or entry)


def as_live(entry: Entry) -> Entry:
    """The sidecar that its body had before a refresh found anything against it."""
    return msgspec.structs.replace(
        entry, status=200, location="", problem="", settings="", finding="", missing=""
    )
