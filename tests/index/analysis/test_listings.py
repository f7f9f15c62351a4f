"""Archives as different systems write them: the words of an excerpt find its article alone."""

import random

import pytest

from tests.helpers import found, index_of

LAYOUTS = {
    "rows": '<div class="row"><div><a href="{url}">{title}</a></div><div>{date}</div><div>{excerpt}</div></div>',
    "table": '<table><tr><td>{date}<td><a href="{url}"><b>{title}</b></a><br>{excerpt}</table>',
    "cards": '<a href="{url}"><img src="i.jpg"><h3>{title}</h3><p>{excerpt}</p></a>',
    "read more": '<h2>{title}</h2><p>{excerpt}… <a href="{url}">Weiterlesen</a></p>',
    "one line": '<ul><li><a href="{url}">{title}</a> – {excerpt}...</ul>',
    "definitions": '<dl><dt><a href="{url}">{title}</a><dd>{excerpt}</dl>',
    "whole posts": '<article><h1><a href="{url}">{title}</a></h1><p>{text}</article>',
    "description": '<div class="teaser"><span>{date}</span><h4><a href="{url}">{title}</a></h4>{summary}</div>',
    "from the middle": '<h3><a href="{url}">{title}</a></h3><p>… {middle} …',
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


def test_a_later_page_with_no_word_of_its_own_can_be_all_that_changed(tmp_path):
    stories = [article(n) for n in range(24)]
    pages = {
        s["url"][1:]: "<title>{title}</title><h1>{title}</h1><p>{text}".format(**s) for s in stories
    }

    def listing(listed):
        entry = '<h2><a href="{url}">{title}</a></h2><p>{excerpt}'
        return "<title>News</title>" + "".join(entry.format(**story) for story in listed)

    index_of(
        tmp_path, pages | {"news/": listing(stories[:4]), "news/page/2/": listing(stories[4:8])}
    )
    index = index_of(tmp_path, {"news/page/2/": listing(stories[5:9])})
    assert found(index, "news") == ["news/"]
