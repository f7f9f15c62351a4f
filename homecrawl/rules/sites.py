"""sites.txt: the start URLs, and how far the crawl reaches from each."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import msgspec

from homecrawl import files, urls
from homecrawl.errors import UsageError
from homecrawl.settings import CrawlSettings

_OPTION = re.compile(r"""[\s,]+([A-Za-z]+)\s*=\s*("[^"]*"|[^\s,]*)""")
_FOLDER = re.compile(r"\.{1,2}(?:[/\\]|$)|[/\\~]|[A-Za-z]:[/\\]")
_OPTIONS = ("scope", "depth", "hops", "as")


class Site(msgspec.Struct, frozen=True):
    """One line of sites.txt."""

    url: str  # the public address
    scope: str
    depth: int
    hops: int
    preview: str = ""  # with `as=`: the local URL or the folder that is really read

    @property
    def is_folder(self) -> bool:
        return bool(self.preview) and not self.preview.startswith(("http://", "https://"))

    @property
    def roots(self) -> tuple[str, str]:
        """The public prefix, and the preview's prefix or folder that stands in for it."""
        if self.is_folder:
            return urls.folder(self.url), self.preview
        if urls.path(self.url) == urls.path(self.preview):
            return f"{urls.origin(self.url)}/", f"{urls.origin(self.preview)}/"
        return urls.folder(self.url), urls.folder(self.preview)


def read_sites(path: Path, defaults: CrawlSettings) -> list[Site]:
    sites = []
    for number, line in files.content_lines(files.read_text(path)):
        try:
            sites.append(_site(*_split(line), path.parent, defaults))
        except ValueError as error:
            raise UsageError(f"sites.txt line {number}: {error}") from None
    return list(dict.fromkeys(sites))


def _split(line: str) -> tuple[str, dict[str, str]]:
    """A line's address and its options."""
    if line.count('"') == 2:
        line = files.unquoted(line)
    first = _OPTION.search(line, len(line.split()[0].rstrip(",")))
    address, rest = (line[: first.start()], line[first.start() :]) if first else (line, "")
    options = {name.lower(): files.unquoted(value) for name, value in _OPTION.findall(rest)}
    if unknown := [*options.keys() - _OPTIONS, *_OPTION.sub("", rest).strip(" ,").split()]:
        raise ValueError(f'"{unknown[0]}" is not an option: use scope=, depth=, hops= or as=')
    return files.unquoted(address.rstrip(",;")), options


def _url(typed: str) -> str:
    url = urls.from_typed(typed)
    if len(typed.split()) > 1:
        raise ValueError(f'"{typed}" has a space: give each URL a line, and options as name=value')
    if re.match(r"(?:\w+://)?[^/]*@", typed):
        raise ValueError("a login goes under [hosts] in homecrawl.toml, not in the URL")
    if url is None or _FOLDER.match(typed) or re.search(r"[,;\"']", urls.host(url)):
        cure = "a folder needs --as URL" if _FOLDER.match(typed) else "write https://example.com/"
        raise ValueError(f'"{typed}" is not an http(s) URL: {cure}')
    return url


def _site(address: str, options: Mapping[str, str], home: Path, defaults: CrawlSettings) -> Site:
    scope = options.get("scope", defaults.scope).lower()
    if scope not in ("path", "host", "domain"):
        raise ValueError(f'scope is path, host or domain, not "{scope}"')
    numbers = {"depth": str(defaults.depth), "hops": str(defaults.hops)}
    for name in numbers:
        numbers[name] = options.get(name, numbers[name])
        if not re.fullmatch(r"[0-9]{1,9}", numbers[name]):
            raise ValueError(f'{name} is a whole number, 0 or more, not "{numbers[name]}"')
    depth, hops = map(int, numbers.values())
    if "as" not in options:
        return Site(_url(address), scope, depth, hops)
    public = _as_folder(_url(options["as"]))
    if _FOLDER.match(address):
        return Site(public, scope, depth, hops, str((home / Path(address).expanduser()).resolve()))
    preview = _as_folder(_url(address))
    if public.endswith("/"):  # the same page of the public site as of the preview
        page = preview[len(urls.folder(preview)) :]
        public = (
            public if urls.path(public) != "/" else public[:-1] + _folder_path(preview)
        ) + page
    return Site(public, scope, depth, hops, preview)


def _as_folder(url: str) -> str:
    return url if urls.extension(url) or "?" in url else url.removesuffix("/") + "/"


def _folder_path(url: str) -> str:
    return urls.path(urls.folder(url))


def save_sites(path: Path, typed: Sequence[str], flags: Mapping[str, object]) -> None:
    """Add the typed start URLs, and write the flags on their lines (with none typed, on all)."""
    given = {name: str(value) for name, value in flags.items() if value is not None}
    if not typed and not given:
        return
    text, defaults = files.read_text(path), CrawlSettings()
    lines = text.rstrip("\n").split("\n") if text.strip() else []
    read_sites(path, defaults)
    try:
        new = {_address(address, "as" in given, path.parent): True for address in typed}
        wanted, existing = set(new), list(files.content_lines(text))
        if "as" in given and len(typed or existing) != 1:
            raise ValueError("--as goes with exactly one start URL or folder")
        for number, line in existing:
            address, options = _split(line)
            address = address if _FOLDER.match(address) else _url(address)
            if address in wanted or not typed:
                new.pop(address, None)
                if options | given != options:
                    _site(address, options | given, path.parent, defaults)
                    changed = _line(address, options | given)
                    lines[number - 1] = lines[number - 1].replace(line, changed)
        for address in new:
            _site(address, given, path.parent, defaults)
            lines.append(_line(address, given))
    except ValueError as error:
        raise UsageError(str(error)) from None
    if lines and (updated := "\n".join(lines) + "\n") != text:
        files.write_atomic(path, updated.encode())


def _address(typed: str, may_be_folder: bool, home: Path) -> str:
    is_folder = os.path.isdir(typed)
    if not (may_be_folder and (is_folder or _FOLDER.match(typed))):
        name = re.split(r"[/\\]", typed)[0]
        # A folder called example.com or localhost is more likely a copy of that host.
        if is_folder and "." not in name and name != "localhost":
            raise ValueError(
                f'"{typed}" is a folder: add its public address with --as https://example.com/, '
                "or start a host's name with http://"
            )
        return _url(typed)
    folder = Path(typed).expanduser().resolve()
    if not folder.is_dir():
        raise ValueError(f"{typed} is not a folder")
    inside = folder.is_relative_to(home)
    return f"./{folder.relative_to(home).as_posix()}" if inside else str(folder)


def _line(address: str, options: Mapping[str, str]) -> str:
    return " ".join([address, *(f"{name}={value}" for name, value in options.items())])
