"""Servers on loopback: one that previews a site, and the dashboard's."""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from homecrawl.api.searching import open_index
from homecrawl.errors import HomecrawlError
from homecrawl.index.site.output import read_manifest
from homecrawl.workspace import PathLike, Workspace

# Not left to the Windows registry, which often calls scripts text/plain.
CONTENT_TYPES = {
    ".html": "text/html; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".css": "text/css; charset=utf-8",
    ".svg": "image/svg+xml",
    ".json": "application/json",
    ".bin": "application/octet-stream",
}


class _Handler(SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    extensions_map = CONTENT_TYPES

    @property
    def host(self) -> str:
        return self.headers.get("Host", "").partition(":")[0]

    def send_head(self) -> Any:
        # A page elsewhere could point its own name at this port, and read a private index.
        if self.host != "127.0.0.1" and self.host.rpartition(".")[2] not in ("localhost", ""):
            return self.send_error(403)
        del self.headers["If-Modified-Since"]  # two builds can fall within one second
        return super().send_head()

    def end_headers(self) -> None:
        self.send_header("Cache-Control", "no-cache")
        super().end_headers()

    def log_message(self, format: str, *args: Any) -> None:
        pass


class _HostsHandler(_Handler):
    def translate_path(self, path: str) -> str:
        return super().translate_path(f"/{self.host}{path}")


class _Server(ThreadingHTTPServer):
    request_queue_size = 64
    allow_reuse_address = os.name != "nt"  # there it would share a port that is in use

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), OSError):  # such as a browser that hung up
            super().handle_error(request, client_address)


def serving(folder: Path, port: int = 0, by_host: bool = False) -> AbstractContextManager[str]:
    """Serve the folder, or a subfolder for each host name, and give the address."""
    handler = _HostsHandler if by_host else _Handler
    return listening(partial(handler, directory=str(folder)), port)


@contextmanager
def listening(handler: Callable[..., BaseHTTPRequestHandler], port: int) -> Iterator[str]:
    """Answer requests on loopback, in threads, and give the address."""
    try:
        server = _Server(("127.0.0.1", port), handler)
    except (OSError, OverflowError) as error:
        raise HomecrawlError(f"port {port} cannot be used ({error}): leave --port out") from None
    threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
    try:
        yield f"http://127.0.0.1:{server.server_port}/"
    finally:
        server.shutdown()
        server.server_close()


@contextmanager
def serving_site(dir: PathLike, site: PathLike | None, port: int) -> Iterator[str]:
    """Serve a workspace's search page, and give its address. Raises at once if there is no index.
    The index of a built site is served with that site, so that its results can be opened."""
    open_index(dir, site)
    folder = Workspace(dir).site(site)
    root = (folder / unquote((read_manifest(folder) or {}).get("root", "."))).resolve()
    root = root if folder.is_relative_to(root) and root.parent != root else folder
    with serving(root, port) as address:
        yield address + "".join(f"{quote(name)}/" for name in folder.relative_to(root).parts)
