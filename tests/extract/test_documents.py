"""Documents, and sites that need JavaScript."""

import io
import random

import docx

from homecrawl import api
from homecrawl.api.status import status
from homecrawl.api.why import why
from tests.helpers import cached_paths, write
from tests.pdf import pdf
from tests.server import Reply, page


def word_file():
    document, data = docx.Document(), io.BytesIO()
    document.add_heading("Harbour rules")
    document.add_table(1, 1).cell(0, 0).text = "No anchoring"
    document.save(data)
    return data.getvalue()


def test_documents_are_indexed_only_when_asked_for(serve, tmp_path):
    routes = {
        "/a.pdf": pdf("First leaf", "Dredging plan"),
        "/b.docx": word_file(),
        "/c.rtf": r"{\rtf1\ansi Caf\'e9 licence\par \u-10179?\u-8638?}",
        "/d.txt": Reply(200, "Tide\ntables".encode("utf-16"), {"Content-Type": "text/plain"}),
        "/bad.pdf": "%PDF-1.4 broken",
    }
    site = serve(routes | {"/": page("home", *routes)})
    api.crawl(site.url, dir=tmp_path)
    assert site.paths == ["/", "/d.txt"] and cached_paths(tmp_path) == ["/"]
    assert "documents = true" in why(f"{site.url}/a.pdf", tmp_path).crawl
    write(tmp_path / "homecrawl.toml", '[crawl]\ndocuments = true\n[fields.type]\nsystem = "type"')
    api.crawl(dir=tmp_path)
    assert api.build(tmp_path).left_out == {"unreadable document": 1}
    queries = ("dredging", "anchoring", "cafe", '"tide tables"', "type:pdf")
    best = [api.search(query, dir=tmp_path).results[0] for query in queries]
    assert [r.url.removeprefix(site.url) for r in best] == [
        "/a.pdf#page=2",
        "/b.docx",
        "/c.rtf",
        "/d.txt",
        "/a.pdf",
    ]
    assert best[1].name == "Harbour rules" and len(list((tmp_path / "cache").glob("*.pdf"))) == 2


def test_a_build_allows_a_compressed_document_the_memory_of_its_text(serve, tmp_path):
    chance = random.Random(0)
    document, data = docx.Document(), io.BytesIO()
    last = document.add_paragraph("Harbour dues")
    for _ in range(20_000):
        last.insert_paragraph_before(f"Berth {chance.randrange(10**9)} pays its mooring fee")
    document.save(data)
    site = serve({"/": page("home", "fees.docx"), "/fees.docx": data.getvalue()})
    write(tmp_path / "homecrawl.toml", "[crawl]\ndocuments = true\n[limits]\nparse_mb = 1")
    api.crawl(site.url, dir=tmp_path)
    assert api.build(tmp_path).left_out == {}
    assert api.search("mooring", dir=tmp_path).results[0].url == f"{site.url}/fees.docx"


SHELL = '<title>App</title><div id="app"></div><script src="/app.js"></script>'
APP = """fetch('/data' + location.pathname).then(r => r.text()).then(text => {
    app.innerHTML = text; for (const url of %s) fetch(url).catch(() => {});
    new WebSocket('ws://%s/socket'); new Image().src = '/picture.png'; })"""


def test_a_site_that_needs_scripts_is_searchable_and_the_rules_still_hold(
    serve, tmp_path, chromium
):
    inside = serve(fallback="secret")
    forbidden = ["/barred", "/excluded", f"http://localhost:{inside.server_port}/", "/bounce"]
    site = serve(
        {
            "/robots.txt": "User-agent: *\nDisallow: /barred",
            "/": SHELL,
            "/two": SHELL
            + "<p id=p>é</p><script>p.attachShadow({mode: 'open'}).innerHTML = 'teapot'</script>",
            "/app.js": Reply(
                200, APP % (forbidden, inside.host), {"Content-Type": "text/javascript"}
            ),
            "/data/": "<p>kettle <a href=/two>Second</a><a href=/stuck>x</a><a href=/moves>y</a>",
            "/data/two": "<p>crème",
            "/bounce": Reply(302, headers={"Location": forbidden[2]}),
            "/stuck": "<script>for (;;);</script>",
            "/moves": "<script>location = '/two'</script>",
        }
    )
    write(tmp_path / "filters.txt", "exclude contains excluded")
    write(tmp_path / "homecrawl.toml", "[limits]\nrequest_seconds = 4")
    api.crawl(site.url, dir=tmp_path)
    assert status(tmp_path).need_javascript_examples == [f"{site.url}/"]
    site.log.clear()
    assert api.crawl(dir=tmp_path, render=True, delay=0.1).outcome == "done"
    api.build(tmp_path)
    assert [r.url for r in api.search("teapot", dir=tmp_path).results] == [f"{site.url}/two"]
    assert "crème\nteapoté" in [page.text for page in api.pages(tmp_path)]
    assert inside.log == [] and not {"/barred", "/excluded", "/picture.png"} & set(site.paths)
    assert site.paths.count("/app.js") == 1
    assert min(b.time - a.time for a, b in zip(site.log, site.log[1:], strict=False)) >= 0.1
    assert "render failed" in why(f"{site.url}/stuck", tmp_path).crawl
    assert why(f"{site.url}/moves", tmp_path).crawl == f"redirects to {site.url}/two"
