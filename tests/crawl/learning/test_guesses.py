"""Pages that a site names only for machines, and the two addresses that the crawl guesses."""

from homecrawl import api
from homecrawl.api.status import status
from homecrawl.crawl.learning.guesses import PROBE_NAME
from tests.crawl.webs import Web, article, framed
from tests.helpers import cached_paths, write
from tests.server import Reply, page, urlset


def test_pages_are_found_in_the_head_the_headers_and_the_usual_sitemap(tmp_path):
    head = (
        '<link rel="next" href="/two"><link rel="alternate" hreflang="fr" href="/fr/">'
        '<link rel="alternate" type="application/rss+xml" href="/feed">'
        '<link rel="stylesheet" href="/style"><link rel="next" href="https://b.example/">'
    )
    link = '</three>; rel="next", </api>; rel="alternate"; type="application/json", </map>; rel=sitemap'
    found = ["/embedded", "/fed", "/fr/", "/mapped", "/orphan", "/three", "/two"]
    pages = {path: article(path) for path in found} | {
        "/": Reply(200, article(0, head=head) + '<embed src="/embedded">', {"Link": link}),
        "/feed": Reply(200, "<rss><item><link>https://a.example/fed</link></item></rss>"),
        "/map": urlset("https://a.example/mapped"),
        "/sitemap.xml": urlset("https://a.example/orphan"),
    }
    web = Web(tmp_path, a=pages)
    web.crawl(hops=1)
    assert (
        sorted(web.asked("a")) == sorted([*pages, "/robots.txt"]) and len(web.log) == len(pages) + 1
    )


def test_a_soft_404_in_any_language_is_known_by_a_made_up_address(tmp_path):
    pages = {
        "/": article(0, "/real", ("/hen/", "Fees")),
        "/real": article(1),
        "/robots.txt": Reply(404),
    }
    web = Web(tmp_path, a=lambda path: pages.get(path) or framed("Wps", f"<p>Dim byd yn {path}"))
    assert web.crawl().counts.cached == 3
    assert web.asked("a", f"/{PROBE_NAME}") and cached_paths(tmp_path) == ["/", "/hen/", "/real"]
    assert api.build(tmp_path, jobs=1).left_out == {"not found": 1}
    assert [link.url for link in status(tmp_path).broken_links] == [web.url("a", "/hen/")]
    web.crawl(1, refresh=True)
    assert not web.asked("a", f"/{PROBE_NAME}") and not web.asked("a", "/sitemap.xml")


def test_an_address_is_made_up_only_with_cause_and_within_the_rules(tmp_path):
    def same_everywhere(**pages):
        known = {"/": page("home", "/dead", "/x", "/y", "/z"), "/robots.txt": Reply(404)}
        known |= {f"/{name.replace('_', '.')}": reply for name, reply in pages.items()}
        return lambda path: known.get(path, page("Wps"))

    web = Web(
        tmp_path,
        doubted=same_everywhere(),
        sound={"/": article(0, "/x"), "/x": article(1)},
        honest=same_everywhere(dead=Reply(404), sitemap_xml=Reply(404)),
        barred=same_everywhere(robots_txt="User-agent: *\nDisallow: /homecrawl"),
        filtered=same_everywhere(),
    )
    write(tmp_path / "filters.txt", "exclude prefix filtered.example/homecrawl")
    web.crawl()
    assert [host for host, path in web.log if PROBE_NAME in path] == ["doubted"]
