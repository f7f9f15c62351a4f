"""Static hosts for the page's tests, as routes for tests.server.Site."""

import gzip
from pathlib import Path
from urllib.parse import unquote

from tests.server import Reply

TYPES = {
    ".html": "text/html",
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
}


def static_host(
    folder, compress=False, csp=True, delay=lambda name: None, headers=None, missing=None
):
    """Serves the folder under /repo/, by default with a strict content policy."""

    def route(request):
        name = unquote(request.path.partition("?")[0]).removeprefix("/repo/")
        name += "index.html" if name.endswith("/") or not name else ""
        delay(name)
        sent = {"Content-Security-Policy": "default-src 'self'"} if csp else {}
        sent |= headers or {}
        if name.startswith("/") or not (folder / name).is_file():
            return (missing or Reply(404))._replace(headers=sent)
        sent["Content-Type"] = TYPES.get(Path(name).suffix, "application/octet-stream")
        body = (folder / name).read_bytes()
        if compress:
            return Reply(200, gzip.compress(body), sent | {"Content-Encoding": "gzip"})
        return Reply(200, body, sent)

    return route


def github_pages(folder):
    """Browsers may keep any file for ten minutes without asking."""
    return static_host(folder, True, False, headers={"Cache-Control": "max-age=600"})


def cloudflare_pages(folder):
    """Browsers must always ask. A site without a 404.html answers 200 with its home page."""
    revalidate = {"Cache-Control": "public, max-age=0, must-revalidate"}
    return static_host(folder, True, False, headers=revalidate, missing=Reply(200, "<h1>Home</h1>"))
