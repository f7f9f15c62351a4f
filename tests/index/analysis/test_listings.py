"""Archives as different systems write them: the words of an excerpt find its article alone."""

import random

import pytest

from homecrawl.corpus.build_record import read_record
from homecrawl.workspace import Workspace
from tests.helpers import BASE, found, index_of

LAYOUTS = {
    "rows": '<div class="row"><div><a href="{url}">{title}</a></div><div>{date}</div><div>{excerpt}</div></div>',
    "table": '<table><tr><td>{date}<td><a href="{url}"><b>{title}</b></a><br>{excerpt}</table>',
    "cards": '<a href="{url}"><img src="i.jpg"><h3>{title}</h3><p>{excerpt}</p></a>',
    "read more": '<h2>{title}</h2><p>{excerpt}… <a href="{url}">Weiterlesen</a></p>',
    "one line": '<ul><li><a href="{url}">{title}</a> – {excerpt}...</ul>',
    "definitions": '<dl><dt><a href="{url}">{title}</a><dd>{excerpt}</dl>',
    "whole posts": '<article><h1><a href="{url}">{title}</a></h1><p>{text}</article>',
    "whole posts without headings": '<div><div><a href="{url}">{title}</a></div><div><p>{text}</div></div>',
    "description": '<div class="teaser"><span>{date}</span><h4><a href="{url}">{title}</a></h4>{summary}</div>',
    "from the middle": '<h3><a href="{url}">{title}</a></h3><p>… {middle} …',
    "days without a year": '<p>11 November - <a href="{url}">{title}</a><p>{excerpt}',
    "titles": '<p>{date}: <a href="{url}">{title}</a>',
}


def article(n):
    chance = random.Random(n)
    words = ["".join(chance.choices("bdfgklmnprstaeiou", k=7)) + "q" for _ in range(130)]
    return {
        "url": f"/story/{n}",
        "title": " ".join(words[:3]).title(),
        "date": f"{n + 1} May 2024",
        "summary": " ".join(words[3:15]),
        "excerpt": " ".join(words[15:45]),
        "middle": " ".join(words[80:100]),
        "text": f"{' '.join(words[15:70])}<p>{' '.join(words[70:])}",
    }


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    "frame", ["<main>{}</main>", "<div><a href='/'>Start</a></div><div>{}</div>"]
)
def test_an_archive_is_found_only_by_its_own_words(tmp_path, layout, frame):
    stories = [article(n) for n in range(6)]
    pages = {
        story["url"][
            1:
        ]: "<title>{title}</title><meta name=description content='{summary}'>".format(**story)
        + frame.format("<h1>{title}</h1><p>{text}".format(**story))
        for story in stories
    }
    entries = "".join(LAYOUTS[layout].format(**story) for story in stories[:4])
    pages["archive"] = "<title>Archive</title>" + frame.format(
        f"<h1>Archive</h1><p>Chronicle{entries}"
    )
    index = index_of(tmp_path, pages)
    for story in stories[:4]:
        for part in ("title", "summary", "excerpt", "middle"):
            assert found(index, story[part].split()[1]) == [story["url"][1:]], part
    assert found(index, "chronicle") == ["archive"]


def story_pages(stories, layout="<title>{title}</title><h1>{title}</h1><p>{text}"):
    return {story["url"][1:]: layout.format(**story) for story in stories}


def kind_of(workspace, path):
    return read_record(Workspace(workspace), BASE + path).verdict.kind


def test_an_archive_is_known_though_a_sidebar_before_it_has_the_same_links(tmp_path):
    stories = [article(n) for n in range(6)]
    sidebar = "".join('<li><a href="{url}">{title}</a>'.format(**story) for story in stories)
    entries = "".join(LAYOUTS["rows"].format(**story) for story in stories)
    archive = f"<title>Archive</title><nav><ul>{sidebar}</ul></nav>{entries}"
    index = index_of(tmp_path, story_pages(stories) | {"archive": archive})
    assert found(index, stories[2]["excerpt"].split()[1]) == ["story/2"]


def test_a_list_of_many_hundred_teasers_is_a_listing(tmp_path):
    stories = [article(n) for n in range(520)]
    entries = "".join(
        '<h3><a href="{url}">{title}</a></h3><p>{excerpt}'.format(**s) for s in stories
    )
    index_of(tmp_path, story_pages(stories) | {"all": f"<title>All</title>{entries}"})
    assert kind_of(tmp_path, "all") == "listing"


def test_an_excerpt_is_known_though_its_page_starts_with_a_table_of_facts(tmp_path):
    stories = [article(n) for n in range(6)]
    facts = "".join(f"<tr><th>Fact {n}<td>{{date}}" for n in range(6))
    pages = story_pages(stories, f"<title>{{title}}</title><table>{facts}</table><p>{{text}}")
    entry = '<dt><a href="{url}">Case of {date} opened</a><dd>{excerpt} …'
    pages["log"] = "<title>Log</title><dl>" + "".join(entry.format(**story) for story in stories)
    assert found(index_of(tmp_path, pages), stories[2]["excerpt"].split()[1]) == ["story/2"]


@pytest.mark.parametrize(
    "heading", ["", "<h2>Open cases</h2>", "<h2><a href=/story/0>Region</a></h2>"]
)
def test_the_sorted_and_filtered_views_of_a_table_are_one_result(tmp_path, heading):
    stories = [article(n) for n in range(30)]
    row = '<tr><td><a href="{url}">{title}</a><td>unassigned<td>awaiting review<td><a href="/story/{n}?by=rank">major</a>'
    rows = [row.format(n=n, **story) for n, story in enumerate(stories)]
    views = {"cases": rows, "cases?order=desc": rows[::-1], "cases?owner=jo": rows[5:20]}
    pages = {
        path: f"<title>Cases</title>{heading}<table>{''.join(its_rows)}</table>"
        for path, its_rows in views.items()
    }
    other = {"cases?list=closed": f"<title>Closed cases</title><table>{''.join(rows[20:])}</table>"}
    index = index_of(tmp_path, story_pages(stories) | pages | other)
    assert {kind_of(tmp_path, path) for path in views} == {"listing"}
    assert len(found(index, "unassigned")) == 2 and "cases?list=closed" in found(
        index, "unassigned"
    )


def test_an_article_under_a_link_to_its_category_keeps_its_text(tmp_path):
    stories = [article(n) for n in range(4)]
    layout = (
        "<title>{title}</title><h1>{title}</h1><p><a href=/category>Births and deaths</a><p>{text}"
        "<p><a href=/author>Office of the Registrar</a><p>Keeps the registers."
    )
    entries = "".join(LAYOUTS["whole posts without headings"].format(**s) for s in stories)
    pages = story_pages(stories, layout) | {
        "category": f"<title>Births and deaths</title>{entries}",
        "author": "<title>Office of the Registrar</title><p>Open on weekdays.",
    }
    index = index_of(tmp_path, pages)
    assert {kind_of(tmp_path, story["url"][1:]) for story in stories} == {"content"}
    assert found(index, stories[0]["excerpt"].split()[1]) == ["story/0"]


def test_a_short_article_under_its_tags_is_content(tmp_path):
    names = "jo", "guides", "employer"
    tags = "".join(f"<li><a href=/{name}>{name}</a>" for name in names)
    text = (
        "<p>Visiting hours are 2pm to 5pm each day. You must bring<p>employer’s ID, or a passport."
    )
    pages = {name: f"<title>{name}</title><p>About {name}" for name in names}
    index_of(
        tmp_path, pages | {"visits": f"<title>Visits</title><h1>Visits</h1><ul>{tags}</ul>{text}"}
    )
    assert kind_of(tmp_path, "visits") == "content"


def test_tags_above_each_excerpt_do_not_hide_that_a_list_is_an_archive(tmp_path):
    stories = [article(n) for n in range(4)]
    entries = "".join(
        '<h2><a href="{url}">{title}</a></h2>'.format(**story)
        + "".join(f"<li><a href=/tag/{tag}>{tag}</a></li>" for tag in story["summary"].split()[:3])
        + f"<p>{story['excerpt']}"
        for story in stories
    )
    index_of(tmp_path, story_pages(stories) | {"latest": f"<title>Latest</title>{entries}"})
    assert "excerpts" in read_record(Workspace(tmp_path), BASE + "latest").verdict.evidence


@pytest.mark.parametrize(
    ("one", "other", "results"),
    [
        ("minutes-2021.html", "minutes-2022.html", 2),
        ("minutes/2021/", "minutes/2022/", 2),
        ("minutes/2021/", "minutes/2021/10/", 2),
        ("minutes/2021/", "minutes/2021/page/2/", 1),
        ("minutes/", "minutes/2/", 1),
    ],
)
def test_a_year_or_a_month_is_not_the_number_of_a_page(tmp_path, one, other, results):
    stories = [article(n) for n in range(8)]

    def listing(listed):
        return "<title>Minutes</title><p>Chronicle" + "".join(
            LAYOUTS["titles"].format(**s) for s in listed
        )

    lists = {
        one: listing(stories[:4]),
        other: listing(stories[4:]).replace("Chronicle", "Chronicle too"),
    }
    assert len(found(index_of(tmp_path, story_pages(stories) | lists), "chronicle")) == results


def test_a_register_with_a_link_and_a_status_in_each_row_is_content(tmp_path):
    firms = [article(n)["title"] for n in range(30)]
    rows = "".join(
        f"<tr><td><a href=/parish/{n % 3}>Parish {n % 3}</a><td>{firm}<td>valid"
        for n, firm in enumerate(firms)
    )
    index = index_of(tmp_path, {"register": f"<title>Licences</title><table>{rows}</table>"})
    assert kind_of(tmp_path, "register") == "content"
    assert found(index, firms[7]) == ["register"]


def test_a_later_page_with_no_word_of_its_own_can_be_all_that_changed(tmp_path):
    stories = [article(n) for n in range(24)]
    pages = story_pages(stories)

    def listing(listed):
        entry = '<h2><a href="{url}">{title}</a></h2><p>{excerpt}'
        return "<title>News</title>" + "".join(entry.format(**story) for story in listed)

    index_of(
        tmp_path, pages | {"news/": listing(stories[:4]), "news/page/2/": listing(stories[4:8])}
    )
    index = index_of(tmp_path, {"news/page/2/": listing(stories[5:9])})
    assert found(index, "news") == ["news/"]
