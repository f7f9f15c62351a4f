"""`--as`: a site's public addresses, read from a local server or a folder."""

import mimetypes
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote, unquote

from homecrawl import urls
from homecrawl.crawl.fetching.messages import Fetcher, FetchError, Request, Response
from homecrawl.errors import Refused
from homecrawl.extract.file_types import SNIFF_BYTES
from homecrawl.reasons import Reason
from homecrawl.rules.sites import Site
from homecrawl.site_format import MANIFEST

_PLAIN = "/!$&'()*+,;=:@[]~"  # what a browser leaves as it is in a link's path


class Previews:
    """A fetcher that reads previews itself, and passes every other request on."""

    def __init__(self, sites: Sequence[Site], fetcher: Fetcher) -> None:
        self._fetcher = fetcher
        self._sites = sorted((s for s in sites if s.preview), key=lambda s: -len(s.roots[0]))
        self._public_only = {urls.host(site.url) for site in sites if not site.preview}

    def site_for(self, url: str) -> Site | None:
        """The preview that holds the URL, or else one that stands in for its whole host."""
        if not self._sites:
            return None
        on_host = [site for site in self._sites if urls.host(site.url) == urls.host(url)]
        holding = [site for site in on_host if url.startswith(site.roots[0])]
        return next(iter(holding or ([] if urls.host(url) in self._public_only else on_host)), None)

    def __call__(self, request: Request) -> Response:
        if (site := self.site_for(request.url)) is None:
            return self._fetcher(request)
        public, root = site.roots
        if request.url.startswith(public):
            rest = request.url[len(public) :]
        elif urls.path(request.url) == "/robots.txt":
            rest = "robots.txt"
        else:
            raise Refused(Reason.OUTSIDE_THE_PREVIEW, f"it covers {public} only")
        if site.is_folder:
            return _read_folder(Path(root), rest, request)
        response = self._fetcher(request._replace(url=root + rest))
        location = response.header("location") and urls.join(
            response.header("location"), root + rest
        )
        if location and location.startswith(root):
            return Response(response.status, {"location": public + location[len(root) :]})
        return response


def _read_folder(root: Path, rest: str, request: Request) -> Response:
    """Answer as a static host would. Nothing outside the folder is read, by `..` or by a link."""
    if not root.is_dir():
        raise FetchError(Reason.UNREACHABLE, f"{root} is not a folder")
    name = unquote(rest.partition("?")[0])
    try:
        for candidate in (f"{name}/index.html", f"{name}/index.htm", name, f"{name}.html"):
            file = (root / candidate.lstrip("/")).resolve()
            if _is_published(file, root) and file.is_file():
                if name and not name.endswith("/") and candidate.startswith(f"{name}/"):
                    return Response(301, {"location": request.url.partition("?")[0] + "/"})
                return _read_file(file, request)
    except (OSError, ValueError):
        pass  # not a name that a file can have
    return Response(404, {})


def _is_published(file: Path, root: Path) -> bool:
    return file.is_relative_to(root) and not any(p[0] == "." for p in file.relative_to(root).parts)


def _read_file(file: Path, request: Request) -> Response:
    label = mimetypes.types_map.get(file.suffix.lower(), "")
    with file.open("rb") as stream:
        head = stream.read(SNIFF_BYTES)
        body = head + stream.read(request.most_bytes(label, head))
    return Response(200, {"content-type": label}, body)


def lacks_home_page(site: Site) -> bool:
    """Whether it is a folder without an index file, so that only its files can be asked for."""
    if not site.is_folder or site.url != site.roots[0] or not (root := Path(site.preview)).is_dir():
        return False
    return not any((root / name).is_file() for name in ("index.html", "index.htm"))


def folder_pages(site: Site) -> list[str]:
    """The public address of every HTML file in a folder."""
    public, root = site.roots[0], Path(site.roots[1])
    files = (file for file in root.rglob("*") if file.suffix.lower() in (".html", ".htm"))
    pages = (f for f in files if _is_published(f.resolve(), root) and not _is_ours(f))
    return sorted(public + quote(page.relative_to(root).as_posix(), _PLAIN) for page in pages)


def _is_ours(page: Path) -> bool:
    """A cached page or the search page, in a folder that is also the workspace."""
    return page.with_suffix(".url").exists() or page.with_name(MANIFEST).exists()
