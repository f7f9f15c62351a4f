import json

import pytest

from homecrawl import api
from homecrawl.api.checking import read_expectations
from tests.helpers import BASE, cli, index_of, write
from tests.server import page


def test_check_reports_each_rank_and_fails_below_the_wanted_one(tmp_path):
    pages = {
        f"tea/{n}/": page(f"tea {'and more words ' * 9 * n}{n}", title=f"P{n}") for n in range(5)
    }
    ranked = [result.url for result in index_of(tmp_path, pages).search("tea").results]
    path = ranked[2].removeprefix(BASE[:-1])
    good = f"tea {ranked[0]} 1\ntea {path.rstrip('/')}#top\ntea www.example.com{path}\ntea {ranked[4]} 5\n"
    write(tmp_path / "good.txt", good)
    done = cli(tmp_path, "check", "good.txt", "--json")
    assert [json.loads(line)["rank"] for line in done.stdout.splitlines()] == [1, 3, 3, 5]
    assert done.returncode == 0
    write(tmp_path / "bad.txt", f"tea {ranked[3]}\ntea {ranked[1]} 1\ncoffee {ranked[0]}\n{good}")
    done = cli(tmp_path, "check", "bad.txt")
    assert (done.returncode, done.stdout.count("FAIL")) == (1, 3) and "4 of 7" in done.stderr
    assert "rank 4" in done.stdout and "not found" in done.stdout


@pytest.mark.parametrize(
    ("text", "query", "rank"),
    [
        ("c# 2030 URL", "c# 2030", 3),
        ("# mine\n\n  fees site:a.example/tax   URL  1  # why", "fees site:a.example/tax", 1),
        ('"red fox"\tURL\t2', '"red fox"', 2),
        ("fees -> URL", "fees", 3),
        ("fees | URL | 5", "fees", 5),
        ("Query,URL,Rank\nfees,URL,\n,,", "fees", 3),
        ("Rank;Url;Note;Query\n1.0;URL;x;fees", "fees", 1),
        ('sep=;\n"fees";"URL";"2"', "fees", 2),
        ('"""red fox"" den",URL,1', '"red fox" den', 1),
        ('"fees, dues",URL', "fees, dues", 3),
    ],
)
def test_lines_are_read_as_people_and_spreadsheets_write_them(tmp_path, text, query, rank):
    url = "https://a.example/b?to=https://c.example/"
    text = text.replace("URL", url).replace(f"Query,{url}", "Query,URL")
    (tmp_path / "f").write_text(text, encoding="utf-16")
    assert [found[1:] for found in read_expectations(tmp_path / "f")] == [(query, url, rank)]


@pytest.mark.parametrize("text", ["fees", "https://a.example/", "a /b c", "a /b 0", "# none"])
def test_a_line_that_cannot_be_read_is_an_error_and_never_a_pass(tmp_path, text):
    write(tmp_path / "f", text)
    with pytest.raises(api.UsageError, match="line"):
        read_expectations(tmp_path / "f")
