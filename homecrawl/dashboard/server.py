"""The dashboard's HTTP side: the page's files, and its calls.

Any page that the user has open can send requests to a port on loopback. So a call must come from
our own origin, with a key that only our page can read, and no other page may frame ours.
"""

import html
import secrets
from contextlib import AbstractContextManager
from functools import partial
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from string import Template
from typing import Any, NamedTuple

import msgspec

from homecrawl.api.serving import CONTENT_TYPES, listening
from homecrawl.dashboard.calls import Calls
from homecrawl.errors import HomecrawlError
from homecrawl.workspace import PathLike, Workspace

_PAGE = Path(__file__).with_name("page")
_LONGEST_CALL = 20_000  # bytes
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": (
        "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class _Dashboard(NamedTuple):
    key: str
    files: dict[str, bytes]  # by name
    calls: Calls


def serving_dashboard(dir: PathLike = ".", port: int = 0) -> AbstractContextManager[str]:
    """Serve the workspace's dashboard on loopback, and give its address."""
    key, folder = secrets.token_urlsafe(), Workspace(dir).folder
    files = {path.name: path.read_bytes() for path in _PAGE.iterdir() if path.is_file()}
    page = Template(files["index.html"].decode())
    files["index.html"] = page.substitute(key=key, folder=html.escape(str(folder))).encode()
    return listening(partial(_Handler, _Dashboard(key, files, Calls(folder))), port)


class _Handler(BaseHTTPRequestHandler):
    timeout = 30

    def __init__(self, dashboard: _Dashboard, *arguments: Any) -> None:
        self._dashboard = dashboard
        super().__init__(*arguments)

    def do_GET(self) -> None:
        name = self.path.partition("?")[0].removeprefix("/") or "index.html"
        if not self._names_this_server():
            self._refuse(HTTPStatus.FORBIDDEN, "use the address that `dashboard` printed")
        elif name not in self._dashboard.files:
            self._refuse(HTTPStatus.NOT_FOUND, "there is no such file")
        else:
            self._send(HTTPStatus.OK, Path(name).suffix, self._dashboard.files[name])

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "0")
        if not (length.isdecimal() and int(length) <= _LONGEST_CALL):
            return self._refuse(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, "that text is too long")
        text = self.rfile.read(int(length)).decode(errors="replace")
        if not self._is_from_our_page():
            return self._refuse(HTTPStatus.FORBIDDEN, "this page is out of date: reload it")
        if not (call := self._dashboard.calls.by_name.get(self.path.removeprefix("/call/"))):
            return self._refuse(HTTPStatus.NOT_FOUND, "there is no such call")
        try:
            answer = msgspec.json.encode(call(text))
        except (HomecrawlError, OSError) as error:
            return self._refuse(HTTPStatus.BAD_REQUEST, str(error))
        return self._send(HTTPStatus.OK, ".json", answer)

    def _names_this_server(self) -> bool:
        """Another site could point its own name at 127.0.0.1, and so share our origin."""
        port = self.connection.getsockname()[1]
        name, _, named_port = self.headers.get("Host", "").lower().partition(":")
        return name in ("127.0.0.1", "localhost") and (named_port or "80") == str(port)

    def _is_from_our_page(self) -> bool:
        key = self.headers.get("X-Dashboard-Key", "").encode(errors="replace")
        return (
            self._names_this_server()
            and self.headers.get("Origin") == f"http://{self.headers['Host']}"
            and secrets.compare_digest(key, self._dashboard.key.encode())
        )

    def _refuse(self, status: HTTPStatus, message: str) -> None:
        self._send(status, ".json", msgspec.json.encode({"error": message}))

    def _send(self, status: HTTPStatus, ending: str, body: bytes) -> None:
        self.send_response(status)
        about_body = {"Content-Type": CONTENT_TYPES[ending], "Content-Length": str(len(body))}
        for name, value in (_HEADERS | about_body).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        pass
