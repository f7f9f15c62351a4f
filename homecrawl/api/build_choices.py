"""How each site of a workspace was last built, so that `update` builds it the same way.

It is kept in builds.json, beside sites.txt: cache/.state may be deleted, and site/ is published.
"""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from homecrawl import files
from homecrawl.errors import UsageError
from homecrawl.index.site.output import read_manifest
from homecrawl.workspace import Workspace

_FILE = "builds.json"
_FORMAT_OF_VERSION_0_2 = 1


class BuildChoices(msgspec.Struct, frozen=True, omit_defaults=True):
    """The flags of `index` that change what a site holds."""

    offline: bool | None = None
    sources: tuple[str, ...] = ()  # relative to the workspace, so that all can be moved together


def remember(
    home: Workspace, site: Path, sources: Sequence[Workspace], offline: bool | None
) -> None:
    choices = BuildChoices(offline, tuple(_relative(source.folder, home) for source in sources))
    before = _read(home)
    after = before | {_relative(site, home): choices}
    after = {name: found for name, found in after.items() if found != BuildChoices()}
    if after != before:
        files.write_atomic(home.folder / _FILE, msgspec.json.format(msgspec.json.encode(after)))


def recall(home: Workspace, site: Path) -> BuildChoices:
    return _read(home).get(_relative(site, home)) or _of_version_0_2(site)


def _of_version_0_2(site: Path) -> BuildChoices:
    """That version kept no record, so its site's manifest is all there is to go by."""
    manifest = read_manifest(site)
    if not manifest or manifest["homecrawl"] != _FORMAT_OF_VERSION_0_2:
        return BuildChoices()
    if any(field["name"] == "crawler" for field in manifest.get("fields", ())):
        raise UsageError(
            f"{site} was built from several workspaces: run `index --from` once more with each "
            "of them, and `update` will then refresh them all"
        )
    return BuildChoices(offline=manifest.get("offline") or None)


def _read(home: Workspace) -> dict[str, BuildChoices]:
    text = files.read_text(home.folder / _FILE).strip()
    try:
        return msgspec.json.decode(text or "{}", type=dict[str, BuildChoices])
    except msgspec.DecodeError as error:
        raise UsageError(
            f"{_FILE} is damaged ({error}): delete it, and run `index` with your usual flags"
        ) from None


def _relative(path: Path, home: Workspace) -> str:
    with suppress(ValueError):  # it is on another drive
        return Path(os.path.relpath(path, home.folder)).as_posix()
    return str(path)
