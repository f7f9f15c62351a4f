"""The sites behind workspace-0.2.0.zip. To make that again, run this file with version 0.2.0."""

import shutil
import tempfile
from pathlib import Path

from homecrawl import api

ARCHIVE = Path(__file__).with_name("workspace-0.2.0.zip")
BEGAN = 1_750_000_000
HOSTS = ["https://refreshed.example/", "https://unfinished.example/"]


class Sites:
    """In the second edition, each even page has a line more, and three pages have gone."""

    def __init__(self, edition):
        self.edition, self.log = edition, []

    def body(self, url):
        path = url.split("/", 3)[3]
        if path == "robots.txt":
            return "User-agent: *\nDisallow: /private"
        if not path:
            return "<p>home" + "".join(
                f'<a href="/{p}"></a>' for p in ["private", "dead", *(f"p{n}" for n in range(20))]
            )
        if path[0] != "p" or (self.edition == 2 and path in ("p1", "p3", "p5")):
            return None
        number = int(path[1:])
        text = f"<title>{url}</title><p>The story of {'abcdefghijklmnopqrst'[number] * 9}"
        return f"{text}<p>It goes on." if self.edition == 2 and number % 2 == 0 else text

    def __call__(self, request):
        self.log.append(request.url)
        if (body := self.body(request.url)) is None:
            return api.Response(404, {})
        etag = f'"{len(body)}"'
        if request.headers.get("If-None-Match") == etag:
            return api.Response(304, {})
        return api.Response(200, {"Content-Type": "text/html", "ETag": etag}, body.encode())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        options = {"dir": folder, "delay": 0}
        api.crawl(HOSTS[0], fetcher=Sites(1), clock=lambda: BEGAN, **options)
        api.crawl(HOSTS[1], fetcher=Sites(1), clock=lambda: BEGAN, max_pages=4, **options)
        sites = Sites(2)
        api.crawl(fetcher=sites, clock=lambda: BEGAN + 100, refresh=True, max_pages=30, **options)
        Path(folder, "asked.txt").write_text("\n".join(sites.log), encoding="utf-8")
        shutil.make_archive(str(ARCHIVE.with_suffix("")), "zip", folder)
