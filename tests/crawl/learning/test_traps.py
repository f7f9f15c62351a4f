"""Endless or empty spaces of URLs end within a few hundred requests."""

import random
import re
from datetime import date, timedelta
from urllib.parse import parse_qsl, urlencode

import pytest

from homecrawl.api.status import is_done, status
from homecrawl.api.why import why
from homecrawl.rules.filters import Filters
from tests.crawl.webs import Web, article, framed, prose
from tests.helpers import cached, write
from tests.server import page

STORIES = {f"/story/{prose(n, 1)[:-1]}": article(n) for n in range(40)}
FACETS = ["colour", "size", "brand", "shape", "fabric", "season"]


def number_in(path):
    return int(re.findall(r"\d+", path)[-1])


def links(*hrefs):
    return "".join(f'<a href="{href}">more</a> ' for href in hrefs)


def site(entrance, endless, missing=(".txt", ".xml", "-page")):
    """Forty stories, and a way into a trap."""
    known = STORIES | {
        "/": page("home", "/all", "/events"),
        "/all": page("all", *STORIES),
        "/events": article("e", entrance),
    }
    return lambda path: known.get(path) or (None if path.endswith(missing) else endless(path))


def alternating_calendar(path):
    day = date.fromisoformat(path.partition("=")[2])
    if path.startswith("/day"):
        return framed(
            f"{day:%A, %d %B %Y}",
            "<p>Nothing is planned." + links(f"/month?d={day + timedelta(31)}"),
        )
    days = [f"/day?d={day + timedelta(n)}" for n in range(3)]
    return framed(f"{day:%B %Y}", "<p>Choose a day." + links(*days))


def teasing_calendar(path):
    teasers = "".join(
        f'<p><a href="{story}">{prose(story, 4)}</a><p>{prose(random.random(), 20)}'
        for story in random.Random(path).sample(sorted(STORIES), 3)
    )
    return framed(f"Month {number_in(path)}", teasers + links(f"/cal-{number_in(path) + 1}.html"))


def counting_calendar(path):
    visitor = f"<p>Visitor {random.randrange(10**4, 10**6)}"
    return framed(
        "Diary", f"<p>Week {number_in(path)}{visitor}" + links(f"/w/{number_in(path) + 1}")
    )


def not_found_in_welsh(path):
    return framed(
        "Ymddiheuriadau",
        f"<p>Ni allwn ddod o hyd i {path}" + links("cymorth/", "hafan/", "cyswllt/"),
    )


def facets(path):
    chosen = dict(parse_qsl(path.partition("?")[2]))
    others = [
        "/shop?" + urlencode(sorted((chosen | {name: prose(name + v, 1)[:-1]}).items()))
        for name in FACETS
        for v in "abcd"
    ]
    items = random.Random(path).sample(sorted(STORIES), 6)
    listed = "".join(f'<li><a href="{item}">{prose(item, 3)}</a>' for item in items)
    return framed(
        "Shop",
        f"<p>Showing {' and '.join(chosen.values())}<ul>{listed}</ul><nav>{links(*others)}</nav>",
    )


def fresh_names(template):
    def endless(path):
        names = [prose(path + side, 2)[:-1].replace(" ", "") for side in "lr"]
        return framed("Share this", "<p>Tell a friend." + links(*map(template.format, names)))

    return endless


def fresh_sessions(path):
    """The same five pages, with a new token in every link."""
    token = prose(random.random(), 2)[:-1].replace(" ", "")
    return article(number_in(path), f"/in/{token}/{(number_in(path) + 1) % 5}")


TRAPS = {
    "sessions": site("/in/x/0", fresh_sessions),
    "alternating": site("/month?d=2020-01-01", alternating_calendar),
    "teasing": site("/cal-1.html", teasing_calendar),
    "counting": site("/w/100", counting_calendar),
    "welsh": site("/hen/", not_found_in_welsh, missing=(".txt", ".xml")),
    "facets": site("/shop?", facets),
    "path": site("/s/x/view", fresh_names("/s/{}/view")),
    "value": site("/share?t=x", fresh_names("/share?t={}")),
    "parameter": site("/share?x=1", fresh_names("/share?{}=1")),
}


@pytest.fixture(scope="module")
def trapped(tmp_path_factory):
    web = Web(tmp_path_factory.mktemp("traps"), **TRAPS)
    assert web.crawl().outcome == "done"
    return web


@pytest.mark.parametrize("name", TRAPS)
def test_a_trap_ends_and_costs_no_story(trapped, name):
    assert len(trapped.asked(name)) < 350
    assert set(STORIES) <= set(trapped.asked(name))


def test_what_is_put_off_is_on_record_and_no_offered_line_hits_a_story(trapped):
    traps = status(trapped.folder).traps
    assert is_done(trapped.folder) and traps
    for trap in traps:
        excluded = Filters(trap.filter).exclude.match
        assert not any(excluded(trapped.url(name, path)) for name in TRAPS for path in STORIES)
        assert trap.hits >= trap.parked or not trap.filter


def test_endless_host_names_end(tmp_path):
    def any_host(path):
        return (
            page("Welcome", f"https://{prose(random.random(), 1)}example.org/")
            if path == "/"
            else None
        )

    web = Web(tmp_path, any=any_host)
    web.crawl(urls="https://example.org/", scope="domain")
    assert 30 < len(web.log) < 300


def test_an_offered_line_spares_its_neighbours_and_allow_overrules(tmp_path):
    def joomla(path):
        if "com_content" in path or path == "/vision2030.html":
            return article(path)
        if "com_calendar" in path or path.startswith("/cal-"):
            return framed(
                "Calendar", "<p>No events" + links(re.sub(r"\d+", str(number_in(path) + 1), path))
            )
        return article("home", *calendars, *content) if path == "/" else None

    calendars = ["/index.php?option=com_calendar&month=1", "/cal-1.html"]
    content = ["/vision2030.html", *(f"/index.php?option=com_content&id={n}" for n in range(8))]
    web = Web(tmp_path, a=joomla)
    web.crawl()
    traps = status(tmp_path).traps
    excluded = Filters("\n".join(trap.filter for trap in traps)).exclude.match
    assert all(excluded(web.url("a", path.replace("1", "999"))) for path in calendars)
    assert not any(excluded(web.url("a", path)) for path in content)
    last = max(map(number_in, web.asked("a", "/cal-")))
    assert all(trap.hits > 10 for trap in traps)
    assert "put off, since the last" in why(web.url("a", f"/cal-{last + 1}.html"), tmp_path).crawl
    write(tmp_path / "filters.txt", "\n".join(trap.allow for trap in traps))
    assert web.crawl(max_pages=60).counts.fetched == 60


def test_content_comes_before_views_of_it_and_bursts_keep_what_was_learnt(tmp_path):
    def wiki(path):
        name, _, action = path.removeprefix("/w?id=").partition("&do=")
        if action:
            return page(f"{action} {name}", head="<meta name=robots content=noindex>")
        if not name.isdigit():
            return page("home", "/w?id=0") if path == "/" else None
        views = [f"/w?id={name}&do={verb}" for verb in ("edit", "history", "links")]
        return article(
            name, *views, *(f"/w?id={n}" for n in (2 * int(name) + 1, 2 * int(name) + 2) if n < 150)
        )

    web = Web(tmp_path, a=wiki)
    web.crawl(max_pages=100)
    assert sum("do=" not in url for url in cached(tmp_path)) >= 80
    while not is_done(tmp_path):
        web.crawl(max_pages=50)
    views = sum("do=" in url for url in cached(tmp_path))
    assert len(cached(tmp_path)) - views == 151 and views < 30
