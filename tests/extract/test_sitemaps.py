import gzip
import json

import pytest

from homecrawl.errors import Refused
from homecrawl.extract import file_types
from homecrawl.extract.sitemap import read_sitemap
from tests.helpers import SHARED, needs_data


def listed(body, most=10**7):
    body = body if isinstance(body, bytes) else body.encode()
    return [
        item.url.removeprefix("http://h/") for item in read_sitemap("http://h/s.xml", body, most)
    ]


def entries(*paths):
    return "".join(f"<url><loc>http://h/{path}</loc></url>" for path in paths)


@needs_data("sitemaps")
def test_the_crawler_commons_files():
    folder = SHARED / "sitemaps"
    for name, facts in json.loads((folder / "expected.json").read_text(encoding="utf-8")).items():
        body = (folder / name).read_bytes()
        assert (
            file_types.sniff(f"http://h/{name}", "text/plain", body, True) == file_types.SITEMAP
        ), name
        assert len(listed(body)) == facts["count"], name


def test_a_blank_first_line_and_bare_ampersands():
    cdata = "<url><loc><![CDATA[http://h/d?x=1&y=2]]></loc></url>"
    xml = f'\n <?xml version="1.0"?><urlset>{entries("a?x=1&copy=2", "b?x=1&amp;y=2", "c")}{cdata}</urlset>'
    assert listed(xml) == ["a?x=1&copy=2", "b?x=1&y=2", "c", "d?x=1&y=2"]


def test_damage_halfway_costs_only_what_it_hit():
    assert listed(
        f"<urlset>{entries('a')}<url><<\0>></lo></url>{entries('b')}<url><loc>http://h/cu"
    ) == ["a", "b"]
    packed = gzip.compress(f"<urlset>{entries(*range(9000))}</urlset>".encode())
    assert 3000 < len(listed(packed[: len(packed) // 2])) < 9000


@pytest.mark.parametrize("encoding", ["utf-16", "iso-8859-1"])
def test_the_declared_encoding_counts(encoding):
    xml = f'<?xml version="1.0" encoding="{encoding}"?><urlset>{entries("é")}</urlset>'
    assert listed(xml.encode(encoding)) == ["%C3%A9"]


def test_entities_are_not_expanded(tmp_path):
    (tmp_path / "secret").write_bytes(b"secret")
    doctype = f'<!DOCTYPE u [<!ENTITY x SYSTEM "{(tmp_path / "secret").as_uri()}">]>'
    assert listed(f"{doctype}<urlset>{entries('&x;')}</urlset>") == ["&x;"]


def test_a_sitemap_that_unpacks_past_the_limit_is_refused():
    with pytest.raises(Refused, match="sitemap_mb"):
        listed(gzip.compress(b" " * 10**6), most=1000)
