"""Scope, depth, hops, budgets, traps, and steering with filters.txt."""

import random
import threading

from homecrawl import api
from homecrawl.api.status import is_done, status
from homecrawl.api.why import why
from tests.helpers import cached, cached_paths, wait_until, write
from tests.server import Reply, page, urlset


def chain(length):
    return {f"/{'x' * n}": page(f"page {'x' * n}", "x" * (n + 1)) for n in range(length)}


def test_the_scope_is_the_folder_until_it_is_widened(serve, tmp_path):
    site = serve(
        {"/docs/a": page("a", "b", "/blog/", "/docsx"), "/docs/b": "<p>b", "/blog/": "<p>c"}
    )
    result = api.crawl(f"{site.url}/docs/a", dir=tmp_path)
    assert site.paths == ["/docs/a", "/docs/b"]
    assert any("--scope host" in note for note in result.notes)
    api.crawl(dir=tmp_path, scope="host")
    assert sorted(site.paths) == ["/blog/", "/docs/a", "/docs/b", "/docsx"]


def test_depth_can_be_raised_and_lowered_without_fetching_again(serve, tmp_path):
    site = serve(chain(6))
    api.crawl(site.url, dir=tmp_path, depth=2)
    api.crawl(dir=tmp_path)
    assert site.paths == ["/", "/x", "/xx"]
    api.crawl(dir=tmp_path, depth=4)
    assert site.paths == ["/", "/x", "/xx", "/xxx", "/xxxx"]
    api.crawl(dir=tmp_path, depth=1)
    assert (api.build(tmp_path).pages, len(cached(tmp_path)), len(site.paths)) == (2, 5, 5)


def test_a_shorter_path_expands_a_page_again(serve, tmp_path):
    site = serve(chain(6))
    api.crawl(site.url, dir=tmp_path, depth=2)
    site.routes["/other"] = page("other", "/xx")
    api.crawl(f"{site.url}/other", dir=tmp_path, depth=2)
    assert site.paths == ["/", "/x", "/xx", "/other", "/xxx"]


def test_follow_goes_on_from_the_cached_pages(serve, tmp_path):
    other = serve({"/": page("other", "b"), "/b": "<p>b"})
    site = serve({"/": page("home", f"http://other.test:{other.server_port}/")})
    write(tmp_path / "homecrawl.toml", '[crawl]\nallow_private = ["other.test"]\ndelay = 0')
    options = {"dir": tmp_path, "resolver": lambda *_: ["127.0.0.1"]}
    assert "follow domain other.test" in "".join(api.crawl(site.url, **options).notes)
    assert is_done(tmp_path)
    api.crawl(follow=["other.test"], **options)
    assert (site.paths, other.paths) == (["/"], ["/", "/b"])


def test_hops_count_links_outside_the_scope(serve, tmp_path):
    outside = serve(chain(4))
    site = serve({"/": page("home", f"{outside.url}/")})
    api.crawl(site.url, dir=tmp_path, hops=2)
    assert outside.paths == ["/", "/x"]
    assert api.build(tmp_path).pages == 3
    api.crawl(dir=tmp_path, hops=1)
    assert api.build(tmp_path).pages == 2


def test_hundreds_of_outside_links_cannot_swamp_a_crawl(serve, tmp_path):
    outside = serve(fallback="<p>outside")
    inside = [f"/in{n}" for n in range(10)]
    site = serve({"/": page("", *(f"{outside.url}/{n}" for n in range(400)), *inside)}, "<p>in")
    api.crawl(site.url, dir=tmp_path, hops=1, max_pages=22)
    assert len(site.paths) == 11
    api.crawl(dir=tmp_path)
    assert len(outside.paths) == 25
    assert "too many outside links" in why(f"{outside.url}/399", tmp_path).crawl


def test_bursts_of_pages_add_up_to_the_whole_site(serve, tmp_path):
    site = serve({"/": page("", *map(str, range(24)))}, "<p>leaf")
    assert api.crawl(site.url, dir=tmp_path, max_pages=10, per_host=8).outcome == "page budget"
    assert len(site.paths) == 10
    while not is_done(tmp_path):
        api.crawl(dir=tmp_path, max_pages=10)
    assert len(site.paths) == len(set(site.paths)) == 25


def test_the_time_budget_does_not_wait_for_a_request(serve, tmp_path):
    released = threading.Event()
    site = serve({"/": page("", "slow"), "/slow": lambda _: released.wait(60) and "<p>late"})
    result = api.crawl(site.url, dir=tmp_path, max_seconds=2)
    assert (result.outcome, cached_paths(tmp_path), result.counts.queued) == (
        "time budget",
        ["/"],
        1,
    )
    released.set()
    assert api.crawl(dir=tmp_path).outcome == "done"
    assert cached_paths(tmp_path) == ["/", "/slow"]


def test_a_saved_filter_steers_a_running_crawl_and_removing_it_revives(serve, tmp_path):
    site, said = serve({"/": page("", *(f"/a/{n}" for n in range(300)), "/b")}, "<p>leaf"), []
    options = {"dir": tmp_path, "delay": 0.05, "say": said.append}
    crawl = threading.Thread(target=api.crawl, args=[site.url], kwargs=options)
    crawl.start()
    wait_until(lambda: len(site.paths) > 2)
    write(tmp_path / "filters.txt", "nonsense")
    wait_until(lambda: "The last good rules stay" in said[-1])
    write(tmp_path / "filters.txt", "exclude contains /a/")
    wait_until(lambda: "in force" in said[-1])
    asked = len(site.paths)
    crawl.join()
    assert site.paths[asked + 1 :] in (["/b"], []) and "/b" in site.paths
    assert "filters.txt line 1" in why(f"{site.url}/a/299", tmp_path).crawl
    write(tmp_path / "filters.txt", "")
    assert not is_done(tmp_path)
    api.crawl(dir=tmp_path, per_host=4)
    assert len(site.paths) == len(set(site.paths)) == 302


def test_include_hide_and_drop(serve, tmp_path):
    routes = {
        "/": page("home", "/docs/hub", "/blog/"),
        "/docs/hub": page("hub", "a?sort=1&id=2", "a?id=2&sort=3"),
    }
    site = serve(routes, "<p>leaf")
    write(
        tmp_path / "filters.txt",
        f"include prefix {site.url}/docs/\nhide suffix hub\ndrop param sort",
    )
    api.crawl(site.url, dir=tmp_path)
    assert site.paths == ["/", "/docs/hub", "/docs/a?id=2"]
    assert [page.url for page in api.pages(tmp_path)] == [f"{site.url}/docs/a?id=2"]


def test_traps_are_parked_reported_and_can_be_overruled(serve, tmp_path):
    def endless(request):
        if request.path.startswith("/ev/"):
            return page("Events", "more/")
        year = int(request.path.partition("=")[2] or 0)
        return page(f"No events in {year}", f"/cal?y={year + 1}") if year else Reply(404)

    site = serve({"/": page("", "/ev/", "/cal?y=2000")}, endless)
    result = api.crawl(site.url, dir=tmp_path)
    assert result.outcome == "done" and len(site.paths) < 100
    calendar, folders = status(tmp_path).traps
    assert (calendar.pattern, folders.filter) == (
        f"{site.host}/cal?*",
        f"exclude prefix {site.url}/ev/more/",
    )
    write(tmp_path / "filters.txt", f"allow prefix {site.url}/cal")
    assert api.crawl(dir=tmp_path, max_pages=100).counts.fetched == 100


def test_long_runs_of_real_content_are_not_traps(serve, tmp_path):
    def content(request):
        if request.path.startswith("/item"):
            return page(f"Item {request.path.partition('=')[2]}")
        number = int(request.path.partition("=")[2] or 0)
        story = " ".join(random.Random(number).choices(["tax", "road", "bus", "fee", "law"], k=12))
        return page(story, f"/news?page={min(number + 1, 300)}") if number else Reply(404)

    site = serve({"/": page("", "/news?page=1", *(f"/item?id={n}" for n in range(500)))}, content)
    assert api.crawl(site.url, dir=tmp_path, per_host=4).counts.cached == 801


def test_sitemaps_are_read_through_indexes_whatever_the_filters(serve, tmp_path):
    site = serve(fallback=lambda request: page(request.path))
    index = f"<sitemapindex><sitemap><loc>{site.url}/maps/a.xml</loc></sitemap></sitemapindex>"
    site.routes = {
        "/robots.txt": f"Sitemap: {site.url}/maps/index.xml",
        "/maps/index.xml": index,
        "/maps/a.xml": urlset(f"{site.url}/orphan", f"{site.url}/maps/no"),
    }
    write(tmp_path / "filters.txt", "exclude contains /maps/\nexclude ext xml")
    api.crawl(site.url, dir=tmp_path, depth=3)
    assert site.paths == ["/"]
    api.crawl(dir=tmp_path, depth=0)
    assert site.paths == ["/", "/maps/index.xml", "/maps/a.xml", "/orphan"]
    assert api.build(tmp_path).pages == 2


def test_a_sitemap_as_the_start_has_its_host_as_the_scope(serve, tmp_path):
    site = serve(fallback=lambda request: page(request.path))
    site.routes["/feeds/latest"] = urlset(f"{site.url}/news/one")
    api.crawl(f"{site.url}/feeds/latest", dir=tmp_path)
    assert [page.url for page in api.pages(tmp_path)] == [f"{site.url}/news/one"]
