"""Real content that looks like a trap is crawled in full."""

import random
import re
from datetime import date, timedelta

import pytest

from tests.crawl.webs import Web, article, framed, prose
from tests.server import Reply, page, redirect, urlset

NOINDEX = "<meta name=robots content=noindex>"


def number_in(path):
    return int(re.findall(r"\d+", path)[-1])


def link(href, text=""):
    return f'<li><a href="{href}">{text}</a>'


def behind_a_hub(pages, *entrances):
    """Not linked from the start page, whose own links are never put off."""
    return pages | {"/": page("home", "/hub"), "/hub": article("hub", *(entrances or pages))}


def gazette():
    """List pages that show only numbers and dates."""
    lists = {
        f"/list?page={n}": framed(
            f"Page {n}",
            "".join(
                link(f"/notice/{m}", f"{m} {date(2020, 1, 1) + timedelta(m)}")
                for m in (2 * n, 2 * n + 1)
            )
            + link(f"/list?page={min(n + 1, 79)}", "Next"),
        )
        for n in range(80)
    }
    notices = {
        f"/notice/{m}": framed(f"Notice {m}", "<p>By order of the Minister.") for m in range(160)
    }
    return behind_a_hub(lists | notices, "/list?page=0")


def court_lists():
    """Tables whose rows repeat a link and a label, beside names that are the content."""

    def day(n):
        rows = "".join(
            f'<tr><td><a href="/hub">Court {m % 2 + 1}</a><td>hearing<td>{prose(f"{n} {m}")[:30]}'
            for m in range(12)
        )
        return framed("Cases", f"<table>{rows}</table>")

    return behind_a_hub({f"/cases?day={n}": day(n) for n in range(60)})


def bulletins():
    """They differ only in figures, and each links to the next."""

    def bulletin(n):
        rates = "".join(
            f"<tr><td>{name}<td>{random.Random(f'{n}{name}').uniform(90, 200):.2f}"
            for name in ("USD", "EUR")
        )
        return framed(
            f"Rates of {date(2020, 1, 1) + timedelta(n)}",
            f"<table>{rates}</table>" + link(f"/fx/{min(n + 1, 149)}"),
        )

    return behind_a_hub({f"/fx/{n}": bulletin(n) for n in range(150)}, "/fx/0")


def articles_after_a_calendar():
    """They share its script and parameter names, and turn up only when it has been put off."""
    months = {
        f"/i.php?view=calendar&id={n}": framed(
            "Calendar", "<p>No events" + link(f"/i.php?view=calendar&id={n + 1}")
        )
        for n in range(16)
    }
    stories = {f"/i.php?view=article&id={n}": article(n) for n in range(4)}
    months["/i.php?view=calendar&id=15"] = framed("Calendar", "<p>No events" + link("/late"))
    return behind_a_hub(
        months | stories | {"/late": article("late", *stories)}, "/i.php?view=calendar&id=0"
    )


def content_after_placeholders():
    stubs = {f"/doc/{n}": page("Coming soon") for n in range(45)}
    return behind_a_hub(stubs | {f"/doc/{n}": article(n) for n in range(45, 90)})


def archive_behind_a_short_sitemap():
    """The first thirty pages of the pagination list nothing that the sitemap does not."""
    posts = {f"/post/{n}": article(n) for n in range(140)}
    pages = {
        f"/page/{n}": framed(
            f"Page {n}",
            "".join(link(f"/post/{m}", prose(m, 4)) for m in range(4 * n, 4 * n + 4))
            + link(f"/page/{min(n + 1, 34)}"),
        )
        for n in range(35)
    }
    listed = urlset(*(f"https://archive.example/post/{n}" for n in range(120)))
    return behind_a_hub(posts | pages | {"/sitemap.xml": listed}, "/page/0")


def listed_in_a_sitemap():
    pages = {f"/form/{n}": page("Download the form") for n in range(60)}
    return pages | {
        "/": page("home"),
        "/sitemap.xml": urlset(*(f"https://listed.example{path}" for path in pages)),
    }


def behind_noindex_lists():
    lists = {f"/tag?n={n}": page("Tag", f"/story/{n}", head=NOINDEX) for n in range(40)}
    return behind_a_hub(lists | {f"/story/{n}": article(n) for n in range(40)}, *lists)


def behind_redirects():
    jumps = {f"/go?to={n}": redirect(f"/story/{n}") for n in range(50)}
    return behind_a_hub(jumps | {f"/story/{n}": article(n) for n in range(50)}, *jumps)


def among_dead_links():
    return behind_a_hub({f"/old/{n}": article(n) if n == 57 else Reply(404) for n in range(60)})


def parts_of_a_law():
    """They share a title, and name the first part as canonical."""
    head = '<link rel="canonical" href="/law?part=0">'
    parts = {
        f"/law?part={n}": framed(
            "The Act", f"<p>{prose(n)}" + link(f"/law?part={min(n + 1, 59)}"), head
        )
        for n in range(60)
    }
    return behind_a_hub(parts, "/law?part=0")


def a_folder_among_barren_ones():
    junk = {
        f"/{kind}/{prose(n, 1)[:-1]}": page("Reply", head=NOINDEX)
        for kind in ("reply", "print")
        for n in range(30)
    }
    laws = {f"/laws/{prose(n, 1)[:-1]}": article(n) for n in range(12)}
    return behind_a_hub(junk | laws)


def two_versions_of_a_manual():
    """The older is linked from the last page of the newer, and differs in one page."""
    names = [prose(n, 1)[:-1] for n in range(70)]
    pages = {f"/{version}/{name}": article(name) for version in ("new", "old") for name in names}
    pages |= {f"/{version}/": article(version, *names) for version in ("new", "old")}
    pages[f"/new/{names[-1]}"] = article(names[-1], "/old/")
    pages[f"/old/{names[-2]}"] = article("withdrawn")
    return behind_a_hub(pages, "/new/")


SITES = {
    "versions": two_versions_of_a_manual(),
    "gazette": gazette(),
    "bulletins": bulletins(),
    "courts": court_lists(),
    "joomla": articles_after_a_calendar(),
    "placeholders": content_after_placeholders(),
    "archive": archive_behind_a_short_sitemap(),
    "listed": listed_in_a_sitemap(),
    "noindex": behind_noindex_lists(),
    "redirects": behind_redirects(),
    "dead": among_dead_links(),
    "law": parts_of_a_law(),
    "folders": a_folder_among_barren_ones(),
}


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    web = Web(tmp_path_factory.mktemp("look-alikes"), **SITES)
    web.crawl()
    return web


@pytest.mark.parametrize("name", SITES)
def test_every_page_is_asked_for(crawled, name):
    wanted = {path for path in SITES[name] if not path.startswith(("/reply/", "/print/"))}
    assert wanted - set(crawled.asked(name)) == set()


def test_a_refresh_finds_out_that_a_pattern_has_come_to_life(tmp_path):
    stubs = {f"/doc/{n}": framed("Guide", "<p>Coming soon", NOINDEX) for n in range(40)}
    web = Web(tmp_path, a=behind_a_hub(stubs))
    assert web.crawl().counts.cached < 20
    web.hosts["a"] = behind_a_hub({path: framed("Guide", f"<p>{prose(path)}") for path in stubs})
    assert web.crawl(1, refresh=True).counts.cached == 42
