"""A file server on loopback, to preview a site."""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from homecrawl.api.searching import open_index
from homecrawl.errors import HomecrawlError
from homecrawl.workspace import PathLike, Workspace


class _Handler(SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    # Not left to the Windows registry, which often calls scripts text/plain.
    extensions_map = {  # noqa: RUF012
        ".html": "text/html; charset=utf-8",
        ".js": "text/javascript; charset=utf-8",
        ".css": "text/css; charset=utf-8",
        ".json": "application/json",
        ".bin": "application/octet-stream",
    }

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

    def handle_error(self, request: Any, client_address: Any) -> None:
        pass  # a browser that hung up


@contextmanager
def serving(folder: Path, port: int = 0, by_host: bool = False) -> Iterator[str]:
    """Serve the folder, or a subfolder for each host name, and give the address."""
    handler = _HostsHandler if by_host else _Handler
    try:
        server = _Server(("127.0.0.1", port), partial(handler, directory=str(folder)))
    except (OSError, OverflowError) as error:
        raise HomecrawlError(f"port {port} cannot be used ({error}): leave --port out") from None
    threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
    try:
        yield f"http://127.0.0.1:{server.server_port}/"
    finally:
        server.shutdown()
        server.server_close()


def serving_site(dir: PathLike, site: PathLike | None, port: int) -> AbstractContextManager[str]:
    """Serve a workspace's search page. Raises at once if there is no index."""
    open_index(dir, site)
    return serving(Workspace(dir).site(site), port)
