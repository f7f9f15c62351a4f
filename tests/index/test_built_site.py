"""`index FOLDER`, and the markup by which pages say what to index."""

import os

import pytest

from homecrawl import api
from homecrawl.api.why import why
from tests.helpers import BASE, cli, fill_cache, found, index_of, tree_bytes, write
from tests.server import page


def urls_for(query, site):
    return sorted(result.url for result in api.search(query, site=site).results)


def test_a_folder_is_indexed_in_place_and_nothing_else_is_written(tmp_path):
    public = tmp_path / "my public"
    links = [
        ("guide/index.html", "Moorings"),
        ("https://else.example/", "kettle"),
        ("gone", "kettle"),
    ]
    write(public / "index.html", page("kettle at home", *links, title="Home"))
    for name in (
        "guide/index.html",
        "café #1.HTM",
        ".draft.html",
        ".git/a.html",
        "404.html",
        "../outside.html",
    ):
        write(public / name, page(f"kettle of {name}", title=f"About {name}"))
    write(public / "private.html", page("kettle", head="<meta name=robots content=noindex>"))
    write(public / "empty.html", "")
    if os.name != "nt":
        (public / "link.html").symlink_to(tmp_path / "outside.html")
        (public / "up").symlink_to(tmp_path)
    before = tree_bytes(public).keys() - {"up"}
    done = cli(tmp_path, "index", "my public")
    assert done.returncode == 0 and "private address" not in done.stderr
    site = public / "homecrawl"
    assert urls_for("kettle", site) == ["/", "/caf%C3%A9%20%231.HTM", "/guide/"]
    assert "/guide/" in urls_for("moorings", site)  # by the text of a link to its index.html
    assert "-" not in [result.name for result in api.search("kettle", site=site).results]
    assert {name for name in tree_bytes(public) if not name.startswith("homecrawl/")} == before
    assert sorted(os.listdir(tmp_path)) == ["my public", "outside.html"]
    first = tree_bytes(site)
    assert api.build_folder(public, jobs=1).pages == 3 and tree_bytes(site) == first
    write(tmp_path / "checks.txt", "moorings /guide/")
    assert api.check(tmp_path / "checks.txt", site=site)[0].passed


def test_with_a_workspace_a_rebuild_is_small_and_its_rules_apply(tmp_path):
    public, work = tmp_path / "public", tmp_path / "work"
    for n in range(40):
        write(public / f"p{n}.html", page(f"kettle story{n}"))
    write(public / "drafts/a.html", page("kettle draft"))
    write(work / "filters.txt", "exclude prefix /drafts/")
    assert api.build_folder(public, dir=work, jobs=1).pages == 40
    assert api.build_folder(public, dir=work, jobs=1).outcome == "unchanged"
    write(public / "p1.html", page("teapot story1"))
    write(public / "p2.html", page("kettle story2"))  # written again, as a generator does
    result = api.build_folder(public, dir=work, jobs=1)
    assert (result.parsed, result.pages, result.compacted) == (1, 40, False)
    assert urls_for("teapot", public / "homecrawl") == ["/p1.html"]
    (public / "p1.html").unlink()
    api.build_folder(public, dir=work, jobs=1)
    assert urls_for("teapot", public / "homecrawl") == []
    with pytest.raises(api.UsageError, match="outside"):
        api.build_folder(public, dir=public / "state")
    with pytest.raises(api.HomecrawlError, match="no HTML file"):
        api.build_folder(work)


@pytest.mark.parametrize("prefix", ["data-pagefind", "data-homecrawl"])
def test_markup_says_what_to_index_on_its_own_host(tmp_path, prefix):
    marked = f"""<title>Shop</title><meta {prefix}-filter="Año[content]" content=2024><p>outside
        <div {prefix}-body><h1 {prefix}-meta=title>Kettles</h1><p>kettle inside<nav>menu</nav>
        <p {prefix}-ignore>ignored <b {prefix}-filter=author>Ada</b>
        <p {prefix}-ignore=all><b {prefix}-filter=author>Bea</b></div>
        <a {prefix}-meta="maker, shelf[title], note:one, two: three" title=top>Acme</a>
        <i {prefix}-meta="date:2024-05-03"></i><i {prefix}-filter="author:Cy"></i>"""
    about = page(f"kettle and a quoted {prefix}-body attribute")
    index = index_of(tmp_path, {"a": marked, "b": about, "https://other.example/": about})
    assert sorted(found(index, "kettle")) == ["a", "https://other.example/"]
    assert [
        word for word in ("outside", "menu", "ignored", "bea") if found(index, f'"{word}"')
    ] == []
    answer = index.search("inside")
    [result] = answer.results
    assert (result.name, result.date) == ("Kettles", "2024-05-03")
    assert result.fields == {"maker": ["Acme"], "shelf": ["top"], "note": ["one, two: three"]}
    assert [value for value, _ in answer.facets["author"]] == ["Ada", "Cy"]
    assert found(index, "ano:2024") == found(index, "author:ada") == ["a"]
    assert "unmarked" in why(f"{BASE}b", tmp_path).index
    write(tmp_path / "filters.txt", "keep suffix /b")
    fill_cache(tmp_path, {"b": page("kettle kept")})
    assert "b" in found(index_of(tmp_path, {}), "kettle")


def test_a_page_that_attacks_the_parser_does_not_cost_those_parsed_with_it(tmp_path):
    for number in range(60):
        write(tmp_path / f"public/{number}.html", page(f"berth{number}", title=f"Berth {number}"))
    bold = "".join(f"<b id={n}>" for n in range(1500))
    write(tmp_path / "public/30.html", f"<p>{bold}" + "<p>x" * 1500)
    write(tmp_path / "homecrawl.toml", "[limits]\nparse_seconds = 0.7")
    result = api.build_folder(tmp_path / "public", dir=tmp_path)
    assert (result.pages, result.left_out) == (59, {"parser limit": 1})
