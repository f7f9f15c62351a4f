"""A real HTTP server on loopback that can be told to misbehave, and keeps a log."""

import threading
import time
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from homecrawl.crawl.learning.guesses import PROBE_NAME


class Reply(NamedTuple):
    status: int = 200
    body: str | bytes = b""
    headers: dict = {}  # noqa: RUF012


class Hit(NamedTuple):
    time: float
    path: str
    headers: dict


def page(text="", *links, title=None, head=""):
    """A page with some text and links. A link is an href, or an (href, text) pair."""
    pairs = [(link, "") if isinstance(link, str) else link for link in links]
    anchors = "".join(f'<p><a href="{href}">{label}</a></p>' for href, label in pairs)
    title = text[:40] if title is None else title
    return f"<!doctype html><head><title>{title}</title>{head}</head><p>{text}</p>{anchors}"


def redirect(to, status=301):
    return Reply(status, headers={"Location": to})


def urlset(*urls):
    entries = "".join(f"<url><loc>{url}</loc></url>" for url in urls)
    return Reply(200, f"<urlset>{entries}</urlset>", {"Content-Type": "application/xml"})


def in_turn(*replies):
    """A route that gives these replies one after another, and then stays with the last."""
    waiting = list(replies)
    return lambda _: waiting.pop(0) if len(waiting) > 1 else waiting[0]


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        site = self.server
        self.path = self.requestline.split(" ")[1]  # exactly as it was sent
        if site.is_down:
            self.close_connection = True
            return
        site.log.append(Hit(time.monotonic(), self.path, dict(self.headers)))
        is_guess = site.is_guess(self.path) and not site.answers_guesses
        reply = Reply(404) if is_guess else site.routes.get(self.path, site.fallback)
        while callable(reply):
            reply = reply(self)
        if reply is None:  # the route wrote its own bytes
            self.close_connection = True
            return
        reply = reply if isinstance(reply, Reply) else Reply(200, reply)
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        headers = {"Content-Type": "text/html", "ETag": f'"{zlib.crc32(body)}"', **reply.headers}
        status = reply.status
        if status == 200 and self.headers.get("If-None-Match") == headers["ETag"]:
            status, body = 304, b""
        if status == 200:
            site.bodies_sent.append(self.path)
        lines = "".join(
            f"{k}: {v}\r\n" for k, v in {"Content-Length": len(body), **headers}.items()
        )
        self.wfile.write(f"HTTP/1.1 {status} X\r\n{lines}\r\n".encode() + body)

    def log_message(self, *_):
        pass


class Site(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, routes=None, fallback=None, tls=None, port=0, answers_guesses=False):
        """With `answers_guesses`, the fallback also answers the addresses that the crawl makes up."""
        super().__init__(("127.0.0.1", port), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.routes, self.fallback = dict(routes or {}), fallback or Reply(404)
        self.log, self.bodies_sent, self.is_down = [], [], False
        self.answers_guesses = answers_guesses
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"http{'s' * bool(tls)}://{self.host}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    @property
    def paths(self):
        """What was asked for, apart from robots.txt and the addresses that the crawl guesses."""
        return [hit.path for hit in self.hits if hit.path != "/robots.txt"]

    @property
    def hits(self):
        """The log without the guesses."""
        return [hit for hit in self.log if not self.is_guess(hit.path)]

    def is_guess(self, path):
        return path.endswith(("/sitemap.xml", PROBE_NAME)) and path not in self.routes

    def handle_error(self, request, client_address):
        pass  # the crawler hung up

    def stop(self):
        self.is_down = True
        self.shutdown()
        self.server_close()
