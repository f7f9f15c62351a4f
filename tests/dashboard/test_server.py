"""The dashboard's calls, and who may make them."""

import http.client
import json
import re

import msgspec
import pytest

from homecrawl import api
from homecrawl.api.overview import time_left
from homecrawl.api.status import status
from homecrawl.crawl.frontier.records import Sample
from homecrawl.dashboard.server import serving_dashboard
from tests.helpers import write
from tests.server import Reply, page


class Client:
    def __init__(self, address):
        self.host = address.split("/")[2]
        self.key = re.search(r'dashboard-key" content="(.*?)"', self.send("GET", "/")[1])[1]

    def send(self, method, path, body="", **headers):
        connection = http.client.HTTPConnection(self.host)
        connection.request(method, path, body.encode(), {k: v for k, v in headers.items() if v})
        with connection.getresponse() as answer:
            return answer.status, answer.read().decode()

    def call(self, name, text="", **headers):
        ours = {"Origin": f"http://{self.host}", "X-Dashboard-Key": self.key}
        return json.loads(self.send("POST", f"/call/{name}", text, **ours | headers)[1])


@pytest.fixture
def client(tmp_path):
    with serving_dashboard(tmp_path) as address:
        yield Client(address)


def test_no_other_site_or_local_page_can_change_or_read_anything(client, tmp_path):
    port = client.host.partition(":")[2]
    for headers in (
        {"Origin": "https://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Origin": ""},
        {"X-Dashboard-Key": ""},
        {"X-Dashboard-Key": "guess"},
        {"Host": f"other.example:{port}", "Origin": f"http://other.example:{port}"},
    ):
        assert "error" in client.call("add", "/tag/", **headers), headers
    assert client.send("GET", "/", Host=f"other.example:{port}")[0] == 403
    assert {client.send("GET", path)[0] for path in ("/call/add", "/../server.py")} == {404}
    assert not (tmp_path / "filters.txt").exists()
    assert client.call("add", "/tag/") == ["/tag/"]


def test_mistakes_get_a_message_and_only_our_own_lines_are_taken_back(client, tmp_path):
    assert "no cache" in client.call("overview")["error"]
    write(tmp_path / "filters.txt", "/mine/\n")
    assert "not valid" in client.call("add", "exclude regex (")["error"]
    assert client.call("add", "/mine/") == []
    assert "only the lines" in client.call("undo", "/mine/")["error"]
    client.call("add", "/tag/")
    write(tmp_path / "filters.txt", "/mine/\n/tag/ # keep this")
    assert "edited" in client.call("undo", "/tag/")["error"]
    assert (tmp_path / "filters.txt").read_text(encoding="utf-8") == "/mine/\n/tag/ # keep this"


def test_each_rows_line_hits_that_rows_urls_and_status_has_the_same_facts(client, serve, tmp_path):
    paths = ["a*b/x", "about", *(f"news/{n}" for n in range(6)), *(f"cal?y={n}" for n in range(4))]
    site = serve({"/": page("home", *paths)} | {f"/{path}": page(path) for path in paths})
    other = serve({"/": page("other", "news/1")})
    api.crawl([site.url, other.url], dir=tmp_path, max_pages=9)
    overview, parts = client.call("overview"), client.call("host", site.host)
    host = overview["host_table"][0]
    assert (host["name"], host["fetched"] + host["queued"]) == (site.host, 13)
    assert {"/news/#", "/cal?y=*"} <= {row["name"] for row in parts["patterns"]}
    for row in (host, *parts["folders"], *parts["patterns"]):
        found = client.call("preview", f"exclude {row['target']}")
        assert (found["cached"]["count"], found["queued"]["count"]) == (
            row["fetched"],
            row["queued"],
        ), row
    whole = json.loads(msgspec.json.encode(status(tmp_path)))
    assert whole["host_table"][0] == host | {"parts": parts}
    assert all(whole[key] == overview[key] for key in ("counts", "latest", "heaviest", "samples"))


def test_a_host_that_waits_says_why(client, serve, tmp_path):
    barred = serve({"/robots.txt": "User-agent: *\nDisallow: /"})
    slow = serve()
    write(tmp_path / "homecrawl.toml", f'hosts."{slow.host}".delay = 5')
    busy = serve(fallback=Reply(503, "", {"Retry-After": "600"}))
    api.crawl([barred.url, slow.url, busy.url], dir=tmp_path, max_seconds=1.5)
    notes = {host["name"]: host["waiting"] for host in client.call("overview")["host_table"]}
    assert "robots.txt" in notes[barred.host] and "503" in notes[busy.host]
    assert notes[slow.host] == "5 s between requests"


def test_the_time_left_follows_the_recent_pace():
    slowing = [Sample(0, 0, 0), Sample(100, 900, 500), Sample(150, 950, 450)]
    assert msgspec.structs.astuple(time_left(slowing)) == (450, False)
    assert time_left(slowing, slowest_host_seconds=900).seconds == 900
    assert time_left([Sample(0, 50, 50), Sample(10, 50, 40)]).seconds == 40  # a refresh
    assert time_left([Sample(0, 0, 1), Sample(10, 10, 90)]).is_queue_growing
    assert time_left([Sample(0, 5, 5), Sample(10, 5, 5)]) is time_left([]) is None
