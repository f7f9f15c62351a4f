"""A refresh takes what has changed, and downloads little else."""

import random
import uuid

from homecrawl import api
from homecrawl.api import history
from tests.crawl.webs import Web, article, framed, hub_site, on_day, prose
from tests.helpers import cached, cached_paths, tree_bytes
from tests.server import Reply, page, redirect, urlset


def test_a_refresh_downloads_only_what_changed(serve, tmp_path):
    site = hub_site(serve, 5)
    api.crawl(site.url, dir=tmp_path)
    assert "3 days old" in api.crawl(dir=tmp_path, **on_day(3.1)).notes[-1]
    site.bodies_sent.clear()
    api.crawl(dir=tmp_path, refresh=True)
    assert site.bodies_sent == []
    site.routes |= {
        "/p1": article("changed", "new"),
        "/new": "<p>new",
        "/p2": Reply(410),
        "/p3": redirect("/p4"),
    }
    run = api.crawl(dir=tmp_path, refresh=True).run
    assert (site.bodies_sent, run.added, run.changed, run.removed) == (["/p1", "/new"], 1, 1, 2)
    assert cached_paths(tmp_path) == ["/", "/new", "/p0", "/p1", "/p4"]
    assert len(list((tmp_path / "cache").glob("*.html"))) == 7  # the bodies stay
    site.bodies_sent.clear()
    assert api.crawl(dir=tmp_path, full=True).run.changed == 0
    assert len(site.bodies_sent) == 5


def test_sitemap_dates_order_a_refresh_and_prove_nothing(serve, tmp_path):
    site = hub_site(serve, 30)
    dates = {n: "2999-01-01" if n == 17 else "2001-01-01" for n in range(30)}
    entries = "".join(
        f"<url><loc>{site.url}/p{n}</loc><lastmod>{d}</lastmod></url>" for n, d in dates.items()
    )
    site.routes |= {"/robots.txt": "Sitemap: /map.xml", "/map.xml": f"<urlset>{entries}</urlset>"}
    api.crawl(site.url, dir=tmp_path)
    site.routes["/p3"] += "<p>changed although the sitemap says not"
    site.log.clear()
    assert api.crawl(dir=tmp_path, refresh=True, delay=0.05).run.changed == 1
    assert site.paths[0] == "/map.xml" and site.paths.index("/p17") < 20


def test_days_of_change_end_like_a_fresh_crawl(serve, tmp_path):
    chance, site, pages = random.Random(1), serve(), {}
    words = [f"word{letter}" for letter in "abcdefghijklmnop"]
    for day in range(5):
        for name in chance.sample(sorted(pages), min(len(pages), 4)):
            del pages[name]
        for n in chance.sample(range(40), 12):
            links = [(f"/p{m}", chance.choice(words)) for m in chance.sample(range(40), 3)]
            pages[f"/p{n}"] = page(" ".join(chance.choices(words, k=30)), *links)
        site.routes = pages | {"/": page("home", *sorted(pages))}
        api.crawl(site.url, dir=tmp_path / "kept", refresh=True, **on_day(day))
        api.build(tmp_path / "kept")
    api.crawl(site.url, dir=tmp_path / "fresh")
    api.build(tmp_path / "fresh")
    assert tree_bytes(tmp_path / "kept/site") == tree_bytes(tmp_path / "fresh/site")


def test_a_start_sitemap_may_fail_or_move(serve, tmp_path):
    site = serve(fallback=lambda request: page(request.path))
    site.routes["/feeds/map.xml"] = urlset(f"{site.url}/a")
    api.crawl(f"{site.url}/feeds/map.xml", dir=tmp_path)
    site.routes["/feeds/map.xml"] = page("Error")
    api.crawl(dir=tmp_path, refresh=True)
    assert [page.url for page in api.pages(tmp_path)] == [f"{site.url}/a"]
    site.routes |= {"/feeds/map.xml": redirect("/new.xml"), "/new.xml": urlset(f"{site.url}/b")}
    api.crawl(dir=tmp_path, refresh=True)
    assert api.build(tmp_path).pages == 2


def test_changes_in_figures_are_taken_at_once_and_counters_are_no_change(tmp_path):
    def tenders(state):
        return {
            f"/t{n}": framed(f"Tender {n}", f"<p>Status: {state(n)}<p>Value: ${n * 1371 + 50:,}")
            for n in range(40)
        }

    def rates(day):
        return {f"/r{n}": framed(f"Rate {n}", f"<p>Buying: {n + day}.25") for n in range(12)}

    def counted(visits):
        def extras(n):
            return (
                f'<input type="hidden" value="{uuid.uuid4()}"><a href="/?PHPSESSID={uuid.uuid4()}">Top</a>'
                f"<p>You are visitor number {visits + n}<p>Generated at 10:{visits % 60:02}:{n:02}"
            )

        return {f"/c{n}": framed(f"Page {n}", f"<p>{prose(n)}") + extras(n) for n in range(12)}

    def with_home(**hosts):
        return {name: pages | {"/": page(f"{name} home", *pages)} for name, pages in hosts.items()}

    first = with_home(t=tenders(lambda n: ("open", "pending")[n % 2]), r=rates(0), c=counted(100))
    web = Web(tmp_path, **first)
    web.crawl()
    web.hosts = with_home(t=tenders(lambda _: "closed"), r=rates(1), c=counted(215))
    assert web.crawl(1, refresh=True).run.changed == 52
    served = {
        web.url(name, path): html for name, host in web.hosts.items() for path, html in host.items()
    }
    assert {url: body.decode() for url, body in cached(tmp_path).items()} == served
    assert not any("c.example" in url for url in history.changes_of(2, tmp_path).changed)


def test_a_listener_hears_of_a_change_once_it_is_taken(tmp_path):
    web, heard = (
        Web(tmp_path, a={"/": page("home", "x", "y"), "/x": article(1), "/y": article(2)}),
        [],
    )
    web.crawl()
    web.hosts["a"] |= {"/x": article(1) + "<p>And more", "/y": page("Internal Server Error")}
    web.crawl(1, refresh=True, on_page=lambda found: heard.append(found.url))
    assert heard == [web.url("a", "/x")]
