"""A temporary workspace for the invented sites in demo/, served on loopback."""

import html
import tempfile
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from string import Template

from homecrawl.api.serving import serving

_SOURCE = Path(__file__).parent.parent / "demo"
QUERIES = {
    "trn": "an acronym finds its long form too",
    "lost pasport": "a typo is corrected",
    "clinic hours": "the title is 'Untitled', so the link text names it",
    "careers": "every menu says Careers, and only one page is about it",
    "vision2030": "compounds are found whole and in parts",
    "ferry": "a page that was never fetched is found by its links",
}


def _read(name: str) -> str:
    return (_SOURCE / name).read_text(encoding="utf-8")


@contextmanager
def demo_workspace() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="homecrawl-demo-", ignore_cleanup_errors=True) as name:
        served, workspace = Path(name, "served"), Path(name, "workspace")
        workspace.mkdir()
        with serving(served, by_host=True) as address:
            port = address.rstrip("/").rpartition(":")[2]
            hosts = _write_sites(served, port)
            files = {
                "sites.txt": "".join(f"http://{host}:{port}/\n" for host in hosts),
                "filters.txt": _read("filters.txt"),
                "homecrawl.toml": '[index]\ntitle = "Search Port Marlow\'s public services"\n',
            }
            for file, text in files.items():
                (workspace / file).write_text(text, encoding="utf-8")
            yield workspace


def _write_sites(folder: Path, port: str) -> list[str]:
    sites, layout = tomllib.loads(_read("sites.toml")), Template(_read("layout.html"))
    for host, site in sites.items():
        for path, page in site["pages"].items():
            title = page.get("raw_title") or f"{page['title']} | {site['name']}"
            text = layout.substitute(title=html.escape(title), name=site["name"], body=page["body"])
            file = folder / host / path
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text.replace("PORT", port), encoding="utf-8")
    return list(sites)
