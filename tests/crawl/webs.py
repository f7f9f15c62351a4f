"""Sites that answer in the test's own process, for crawls of many pages or many hosts."""

import random
import time
import zlib

from homecrawl import api, urls
from tests.server import Reply, page

DAY = 24 * 3600
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]


def prose(seed, words=40):
    """Text that no other seed gives."""
    chance = random.Random(str(seed))
    return " ".join("".join(chance.choices(_SYLLABLES, k=3)) for _ in range(words)) + "."


def article(seed, *links, head=""):
    return page(prose(seed), *links, head=head)


def framed(title, main, head=""):
    """A page within a site's template."""
    return (
        f"<!doctype html><title>{title} | Ministry</title>{head}"
        '<nav><a href="/">Home</a></nav><div>Ministry of Works, serving the nation</div>'
        f"<main><h1>{title}</h1>{main}</main><div>Copyright the Ministry of Works</div>"
    )


def hub_site(serve, size):
    routes = {f"/p{n}": article(n) for n in range(size)}
    return serve(routes | {"/": page("home", *routes)})


def on_day(n):
    return {"clock": lambda: time.time() + n * DAY}


class Web:
    """Hosts by name. Each is a dict of paths, or a function from a path to a page or None."""

    def __init__(self, folder, **hosts):
        self.folder, self.hosts, self.log = folder, hosts, []
        self.etag = lambda url, body: f'"{zlib.crc32(body)}"'

    def __call__(self, request):
        name, path = (
            urls.host(request.url).partition(".")[0],
            request.url[len(urls.origin(request.url)) :],
        )
        self.log.append((name, path))
        assert len(self.log) < 6000, "the crawl does not end"
        host = self.hosts.get(name) or self.hosts["any"]
        reply = host(path) if callable(host) else host.get(path)
        reply = Reply(200, reply) if isinstance(reply, str) else reply or Reply(404)
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        headers = {
            "Content-Type": "text/html",
            "ETag": self.etag(request.url, body),
            **reply.headers,
        }
        if reply.status == 200 and request.headers.get("If-None-Match") == headers["ETag"]:
            return api.Response(304, {})
        return api.Response(reply.status, headers, body)

    def crawl(self, day=0, **options):
        self.log.clear()
        starts = options.pop("urls", [self.url(name) for name in self.hosts])
        return api.crawl(starts, dir=self.folder, fetcher=self, delay=0, **on_day(day), **options)

    def url(self, name, path="/"):
        return f"https://{name}.example{path}"

    def asked(self, name, start="/"):
        """The paths that the last crawl asked a host for."""
        return [path for host, path in self.log if host == name and path.startswith(start)]
