"""An accident to a site never costs the copies of its pages."""

import shutil
import time
import uuid

import pytest

from homecrawl import api
from homecrawl.api import restoring
from homecrawl.api.status import status
from homecrawl.api.why import why
from tests.crawl.webs import Web, article, framed, hub_site, on_day, prose
from tests.helpers import cached, cached_paths, cli
from tests.server import Reply, page, redirect


@pytest.mark.parametrize("budget", [0, 1])
def test_a_maintenance_page_at_every_url_replaces_nothing(serve, tmp_path, budget):
    site, said = hub_site(serve, 3), []
    api.crawl(site.url, dir=tmp_path)
    before = cached(tmp_path)
    site.routes, site.fallback = (
        {},
        lambda r: page(f"Back soon. You asked for {r.path} at {time.time()}", title="Sorry"),
    )
    for day in (1, 2):
        while (
            api.crawl(
                dir=tmp_path, refresh=True, max_pages=budget, say=said.append, **on_day(day)
            ).outcome
            != "done"
        ):
            pass
        assert cached(tmp_path) == before and "one and the same page" in said[-1]


@pytest.mark.parametrize(
    "notice",
    [
        lambda request: (
            page("Back soon") if "?" in request.path else redirect(f"/sorry?from={request.path}")
        ),
        lambda _: page("Back soon", head="<meta name=robots content=noindex>"),
        lambda _: page(f"Back soon. Reference {uuid.uuid4()}", title="Sorry"),
    ],
    ids=["redirect", "noindex", "request id"],
)
def test_other_kinds_of_maintenance_notice_replace_nothing(serve, tmp_path, notice):
    site = hub_site(serve, 5)
    api.crawl(site.url, dir=tmp_path)
    before = cached(tmp_path)
    site.routes, site.fallback = {"/robots.txt": ""}, notice
    for day in (1, 2):
        api.crawl(dir=tmp_path, refresh=True, **on_day(day))
    assert before.items() <= cached(tmp_path).items()


def records(count):
    pages = {
        f"/r{n}": framed(
            "Licence record", f"<p>Licence {n * 37 + 1000}, fee paid {n * 13}.50, valid"
        )
        for n in range(count)
    }
    return pages | {
        "/": framed("Register", "".join(f'<a href="{path}">{path}</a> ' for path in pages))
    }


def test_no_kind_of_notice_replaces_a_copy_however_long_it_lasts(tmp_path):
    def parking(path):
        adverts = "".join(
            f'<li><a href="/ad{uuid.uuid4().hex}">{prose(uuid.uuid4(), 4)}</a>' for _ in range(6)
        )
        return f"<title>parked.example</title><h1>Related searches</h1><ul>{adverts}</ul>"

    def shell(path):
        title = pages[path].partition("</title>")[0] if path in pages else ""
        return title and f'{title}</title><div id="app"></div><script src="/app.js"></script>'

    pages = {f"/p{n}": framed(prose(n, 3), f"<p>{prose(n)}") for n in range(30)}
    pages["/"] = framed(
        "Welcome", f"<p>{prose('home')}" + "".join(f'<a href="{p}"></a>' for p in pages)
    )
    check = page(
        "Checking your browser before you continue",
        title="Just a moment...",
        head="<meta name=robots content=noindex>",
    )
    eight = list(pages)[:8]
    web = Web(
        tmp_path, db=records(40), **dict.fromkeys(["parked", "shell", "bot", "wall", "shut"], pages)
    )
    web.crawl()
    before = cached(tmp_path)
    web.hosts = {
        "db": lambda path: (
            framed("Licence record", "<p>We cannot reach the database")
            if path[1:2] == "r"
            else records(40).get(path)
        ),
        "parked": parking,
        "shell": shell,
        "bot": pages | dict.fromkeys(eight, check),
        "wall": pages | dict.fromkeys(eight, Reply(403, check)),
        "shut": lambda path: Reply(403) if path in pages else None,
    }
    for day in (1, 2):
        run = web.crawl(day, refresh=True).run
        assert (run.added, run.changed, run.removed) == (0, 0, 0)
        assert cached(tmp_path) == before
    assert status(tmp_path).findings == 40 + 31 + 31 + 8 + 8 + 31
    assert "obstacle" in why(web.url("parked", "/p3"), tmp_path).refresh
    web.crawl(2, accept_removals=True, max_pages=200)
    assert b"cannot reach" in cached(tmp_path)[web.url("db", "/r1")]
    restoring.restore([copy.url for copy in restoring.good_copies(tmp_path)], tmp_path)
    assert cached(tmp_path)[web.url("db", "/r1")] == before[web.url("db", "/r1")]


def test_a_page_that_loses_its_text_waits_a_day_and_can_be_restored(tmp_path):
    good, url = framed("Fees", f"<p>{prose(1, 120)}"), "https://a.example/fees"
    others = {f"/p{n}": framed(prose(n, 2), f"<p>{prose(n)}") for n in range(4)}
    web = Web(tmp_path, a=others | {"/": page("home", "fees", *others), "/fees": good})
    web.crawl()
    web.hosts["a"]["/fees"] = framed("Fees", "<p>This schedule has been withdrawn for review.")
    web.crawl(1, refresh=True)
    assert cached(tmp_path)[url] == good.encode()
    web.crawl(2, refresh=True)
    assert b"withdrawn" in cached(tmp_path)[url] and "`restore`" in why(url, tmp_path).refresh
    web.hosts["a"]["/fees"] = framed("Fees", "<p>Kindly telephone our office about any charges.")
    web.crawl(3, refresh=True)
    shutil.rmtree(tmp_path / "cache/.state")
    assert cli(tmp_path, "restore").stdout.split()[0] == url
    assert cli(tmp_path, "restore", url).returncode == 0
    for day in (4, 5):
        web.crawl(day, refresh=True)
        assert cached(tmp_path)[url] == good.encode()
    with pytest.raises(api.UsageError, match="no earlier copy"):
        restoring.restore(url, tmp_path)


def test_the_body_of_a_page_that_has_gone_is_not_overwritten_by_a_notice(tmp_path):
    web = Web(tmp_path, a={"/": page("home", "x"), "/x": article(1)})
    for day, answer in enumerate([article(1), Reply(404), page("This domain is for sale")]):
        web.hosts["a"]["/x"] = answer
        web.crawl(day, refresh=True)
    assert cached_paths(tmp_path) == ["/"]
    restoring.restore("a.example/x", tmp_path)
    assert cached(tmp_path)[web.url("a", "/x")] == article(1).encode()


def test_an_outage_does_not_make_what_was_put_off_seem_worth_fetching(tmp_path):
    views = {
        f"/reply/{n}": page("Reply", head="<meta name=robots content=noindex>") for n in range(90)
    }
    pages = {f"/p{n}": article(n, *list(views)[9 * n : 9 * n + 9]) for n in range(10)}
    web = Web(tmp_path, a=views | pages | {"/": page("home", *pages)})
    web.crawl()
    web.hosts["a"] = lambda path: None if "." in path else page("Nid oes modd cysylltu heddiw")
    assert web.crawl(1, refresh=True).run.added == 0
