"""`--as`: a site's public addresses, read from a local server or a folder."""

import mimetypes
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import unquote

from homecrawl import urls
from homecrawl.crawl.fetching.messages import Fetcher, FetchError, Request, Response
from homecrawl.errors import Refused
from homecrawl.extract.file_types import SNIFF_BYTES
from homecrawl.reasons import Reason
from homecrawl.rules.sites import Site
from homecrawl.storage.built_site import as_url_path, html_files, is_published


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
            if is_published(file, root) and file.is_file():
                if name and not name.endswith("/") and candidate.startswith(f"{name}/"):
                    return Response(301, {"location": request.url.partition("?")[0] + "/"})
                return _read_file(file, request)
    except OSError, ValueError:
        pass  # not a name that a file can have
    return Response(404, {})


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
    public, root = site.roots
    return sorted(public + as_url_path(name) for name in html_files(Path(root)))
