"""`status`, `why` and `inspect`."""

import os
import sqlite3

import pytest

from homecrawl import api
from homecrawl.api.status import status
from homecrawl.api.why import inspect, kind_and_variants, why
from homecrawl.storage import database
from tests.crawl.webs import Web, article, framed
from tests.helpers import tree_bytes, write
from tests.server import page


def test_reports_work_where_nothing_can_be_written(tmp_path, monkeypatch):
    """File modes do not bind root, so the refusals that they cause are played here."""
    web = Web(tmp_path, a={"/": page("home", "x"), "/x": article(1)})
    web.crawl()
    for file in (tmp_path / "cache/.state/frontier").glob("*.db-*"):
        file.unlink()
    before, connect, open_file = tree_bytes(tmp_path), sqlite3.connect, os.open

    def connect_read_only(address, *arguments, **options):
        is_immutable = str(address).endswith("immutable=1") or address == ":memory:"
        connection = connect(address if is_immutable else ":memory:", *arguments, **options)
        if not is_immutable:
            connection.set_progress_handler(lambda: 1, 1)  # every statement fails
        return connection

    def open_read_only(path, flags, *arguments, **options):
        if flags & (os.O_WRONLY | os.O_RDWR):
            raise PermissionError(13, "Permission denied")
        return open_file(path, flags, *arguments, **options)

    monkeypatch.setattr(database.sqlite3, "connect", connect_read_only)
    monkeypatch.setattr(os, "open", open_read_only)
    assert status(tmp_path).counts["cached"] == 2
    assert why(web.url("a", "/x"), tmp_path).state == "cached"
    assert why(web.url("a", "/new"), tmp_path).state == "unseen"
    monkeypatch.undo()
    assert tree_bytes(tmp_path) == before


@pytest.mark.parametrize(
    ("file", "before", "after", "path", "advice"),
    [
        ("homecrawl.toml", "limits.body_mb = 0.0002", "", "/x", "limits.body_mb"),
        ("homecrawl.toml", "", "crawl.documents = true", "/a.pdf", "documents = true"),
        ("filters.txt", "exclude suffix x", "", "/x", "line 1"),
        ("filters.txt", "", "allow contains /a/", "/a/a/a/a/a/", "prefix"),
    ],
)
def test_why_drops_its_advice_once_that_is_taken(tmp_path, file, before, after, path, advice):
    web = Web(tmp_path, a={"/": page("home", "x", "a.pdf", "a/a/a/a/a/"), "/x": article(1)})
    write(tmp_path / file, before)
    web.crawl()
    assert advice in why(web.url("a", path), tmp_path).crawl
    write(tmp_path / file, after)
    story = why(web.url("a", path), tmp_path).crawl
    assert advice not in story and "the next crawl" in story


def test_reports_show_kinds_variants_and_soft_404s(tmp_path):
    head = '<link rel="alternate" hreflang="en" href="/fees"><link rel="alternate" hreflang="fr" href="/frais">'
    pages = {
        "/fees": article(1, head=head),
        "/frais": article(2, head=head),
        "/gone": framed("Page not found", "<p>Sorry."),
    }
    web = Web(tmp_path, a=pages | {"/": article(0, *pages)})
    web.crawl()
    assert [(link.url, link.linked_from) for link in status(tmp_path).broken_links] == [
        (web.url("a", "/gone"), [web.url("a")])
    ]
    api.build(tmp_path, jobs=1)
    found = status(tmp_path)
    assert found.kinds["not found"] == 1 and "Page not found" in found.broken_links[0].reason
    assert why(web.url("a", "/gone"), tmp_path).kind.startswith("not found: it says")
    assert why(web.url("a", "/fees"), tmp_path).variants == [web.url("a", "/frais")]
    kind, variants = kind_and_variants(inspect(web.url("a", "/frais"), tmp_path), tmp_path)
    assert kind.startswith("content") and variants == [web.url("a", "/fees")]
