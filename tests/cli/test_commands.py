"""The commands as a user meets them: output, exit codes and messages."""

import json
import re
import shlex
import subprocess
import sys
import urllib.request

import pytest

from homecrawl import api
from homecrawl.cli.commands import SUMMARIES
from tests.helpers import ROOT, cli, command, fill_cache, index_of, write
from tests.server import page


def test_the_three_scripts_from_crawl_to_search(serve, tmp_path):
    site = serve({"/": page("tea milk", "b"), "/b": page("tea lemon")})

    def script(name, *arguments):
        line = [sys.executable, ROOT / name, *arguments]
        return subprocess.run(line, cwd=tmp_path, capture_output=True, encoding="utf-8", check=True)

    crawl = script("crawl.py", site.host)
    assert (
        crawl.stdout == "" and "2 fetched, 2 cached, 0 queued, 0 skipped, 0 failed" in crawl.stderr
    )
    assert "Next: python build_index.py" in crawl.stderr and (tmp_path / "filters.txt").exists()
    script("build_index.py")
    assert "*tea* lemon" in script("search.py", "tea", "-milk").stdout
    answer = json.loads(script("search.py", "--json", "tea", "--limit", "1").stdout)
    assert (answer["query"], answer["total"], answer["total_exact"], answer["corrected"]) == (
        "tea",
        2,
        True,
        None,
    )
    assert len(answer["results"]) == 1 and {"url", "name", "snippet", "score"} <= set(
        answer["results"][0]
    )


@pytest.mark.parametrize("before", [["--dir=my work"], ["--verbose", "--dir", "my work"]])
def test_common_flags_may_stand_before_the_command(tmp_path, before):
    index_of(tmp_path / "my work", {"a": page("tea milk"), "b": page("tea lemon")})
    assert "1 result" in cli(tmp_path, *before, "search", "tea", "--limit", "5", "-milk").stdout


def test_a_suggested_command_can_be_pasted(tmp_path):
    fill_cache(tmp_path / "my work", {"a": page("tea")})
    advice = cli(tmp_path, "index", "--dir", "my work").stderr
    suggested = shlex.split(re.search(r"homecrawl (search .*) WORDS", advice)[1])
    assert "1 result" in cli(tmp_path, *suggested, "tea").stdout


def test_batch_answers_every_line(tmp_path):
    index_of(tmp_path, {"a": page("crème")})
    lines = cli(
        tmp_path, "search", "--batch", "--json", input="\ufeffcrème\r\n\nzzz\n"
    ).stdout.splitlines()
    assert [json.loads(line)["total"] for line in lines] == [1, 0, 0]


def test_crawled_text_cannot_harm_the_terminal(tmp_path):
    index_of(
        tmp_path,
        {"a": page("kettle \x1b[2J \x9b1m \u202e <b>&lt;img src=x&gt;", title="雪 → \x1b]0;x\x07")},
    )
    for encoding in ("utf-8", "cp1252"):
        shown = cli(tmp_path, "search", "kettle", env={"PYTHONIOENCODING": encoding}).stdout
        assert "<img src=x>" in shown and not set(shown) & set("\x1b\x9b\x07\u202e")


def test_a_closed_pipe_is_no_crash(tmp_path):
    index_of(tmp_path, {"a": page("kettle")})
    line = command("search", "kettle", "--dir", tmp_path)
    with subprocess.Popen(
        line, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["crawl"], 2, "give a start URL"),
        (["crawl", "ftp://x"], 2, "not an http(s) URL"),
        (["crawl", "x.test", "--depth", "-1"], 2, "--depth"),
        (["crawl", "x.test", "--per-host", "0"], 2, "per_host"),
        (["index"], 2, "no cache"),
        (["search", "x"], 1, "run `homecrawl index`"),
        (["search"], 2, "give either words"),
        (["serve"], 1, "no index"),
        (["status"], 2, "no cache"),
        (["crwl"], 2, "not a command"),
    ],
)
def test_a_mistake_gets_one_line(tmp_path, arguments, code, message):
    done = cli(tmp_path, *arguments)
    assert (done.returncode, len(done.stderr.splitlines())) == (code, 1) and message in done.stderr


def test_a_bad_filter_stops_the_start(serve, tmp_path):
    site = serve()
    write(tmp_path / "filters.txt", "oops")
    done = cli(tmp_path, "crawl", site.url)
    assert (done.returncode, site.log) == (2, []) and "filters.txt line 1" in done.stderr


def test_status_why_and_inspect_explain_a_crawl(serve, tmp_path):
    routes = {
        "/": page("home", "a", "dead", "tag/x"),
        "/a": page("one", "b", "dead"),
        "/b": "<h2>Two</h2>text",
    }
    site = serve(routes)
    write(tmp_path / "filters.txt", "# mine\n/tag/")
    assert cli(tmp_path, "status", "--done").returncode == 1
    api.crawl(site.url, dir=tmp_path)
    api.build(tmp_path)
    assert cli(tmp_path, "status", "--done").returncode == 0
    found = json.loads(cli(tmp_path, "status", "--json").stdout)
    assert found["reasons"] == {"skipped": {"excluded": 1}, "failed": {"HTTP 404": 1}}
    assert found["broken_links"][0]["linked_from"] == [f"{site.url}/", f"{site.url}/a"]
    assert f"exclude prefix {site.url}/  #" in cli(tmp_path, "status").stdout
    story = cli(tmp_path, "why", f"{site.host}/b").stdout
    assert "index: indexed" in story and story.endswith(f"-> {site.url}/a\n    -> {site.url}/b\n")
    assert "filters.txt line 2: /tag/" in cli(tmp_path, "why", f"{site.url}/tag/x").stdout
    assert "would be skipped: out of scope" in cli(tmp_path, "why", "elsewhere.example").stdout
    assert "l2: Two" in cli(tmp_path, "inspect", f"{site.url}/b").stdout
    write(tmp_path / "homecrawl.toml", '[[pages]]\nl1 = "h2"')
    assert "l1: Two" in cli(tmp_path, "inspect", f"{site.url}/b").stdout


def test_run_crawls_indexes_and_serves(serve, tmp_path):
    line = command("run", serve({"/": page("kettle")}).url, "--dir", tmp_path)
    with subprocess.Popen(line, cwd=ROOT, stdout=subprocess.PIPE, text=True) as process:
        try:
            opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            with opener.open(process.stdout.readline().strip() + "homecrawl.json") as answer:
                assert json.load(answer)["pages"] == 1
        finally:
            process.kill()


def test_without_a_terminal_the_demo_prints_searches_and_exits(tmp_path):
    done = cli(tmp_path, "demo")
    assert done.returncode == 0 and list(tmp_path.iterdir()) == []
    for shown in (
        "1. Clinic opening hours",
        '1 result for "careers"',
        "corrected from",
        "Not crawled",
    ):
        assert shown in done.stdout


@pytest.mark.parametrize("name", SUMMARIES)
def test_every_command_and_flag_is_documented(tmp_path, name):
    manual = (ROOT / "docs/commands.md").read_text(encoding="utf-8")
    flags = {
        word.strip("[],")
        for word in cli(tmp_path, name, "--help").stdout.split()
        if word.startswith("[--")
    }
    assert f"`{name}" in manual and [flag for flag in flags if f"`{flag}" not in manual] == []
