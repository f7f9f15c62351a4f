"""Ways to drive the product and to look at what it left."""

import hashlib
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from homecrawl import api, urls
from homecrawl.storage.cache import Cache, Entry

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared" / "data"
BASE = "https://example.com/"


def needs_data(name):
    return pytest.mark.skipif(not (SHARED / name).is_dir(), reason=f"no ../shared/data/{name}")


def command(*arguments):
    return [sys.executable, "-m", "homecrawl", *map(str, arguments)]


def cli(folder, *arguments, env=None, input=""):
    """Run the real command in a folder. No command may ever print a traceback."""
    environment = os.environ | {"PYTHONPATH": str(ROOT), "PYTHONIOENCODING": "utf-8"} | (env or {})
    done = subprocess.run(
        command(*arguments),
        cwd=folder,
        env=environment,
        input=input.encode(),  # as bytes, since Windows would change the line ends of text
        capture_output=True,
        timeout=120,
    )
    done.stdout, done.stderr = (
        data.decode(errors="replace").replace("\r\n", "\n") for data in (done.stdout, done.stderr)
    )
    assert "Traceback" not in done.stderr, done.stderr
    return done


def start(folder, *arguments):
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    return subprocess.Popen(
        command(*arguments), cwd=folder, env=environment, stderr=subprocess.DEVNULL
    )


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.002)


def cached(folder):
    """URL to body, for every live page whose files are whole."""
    cache = Cache(Path(folder) / "cache")
    return {e.url: cache.body(e) for e in cache.entries() if e.is_live and cache.is_whole(e)}


def cached_paths(folder):
    return sorted(url[len(urls.origin(url)) :] for url in cached(folder))


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def fill_cache(folder, pages):
    """Pairs as another script would write them. Keys are URLs, or paths under BASE."""
    (folder / "cache").mkdir(parents=True, exist_ok=True)
    for name, html in pages.items():
        url = name if "://" in name else BASE + name
        stem = folder / "cache" / hashlib.md5(url.encode()).hexdigest()
        stem.with_suffix(".html").write_bytes(html if isinstance(html, bytes) else html.encode())
        write(stem.with_suffix(".url"), url)


def withdraw(folder, url):
    """Record that a cached page is gone, as a refresh does."""
    cache = Cache(folder / "cache")
    cache.write(
        Entry(url, format=1, status=410, body="none", problem="gone: HTTP 410"),
        old=cache.entry(url),
    )


def index_of(folder, pages, **options):
    fill_cache(folder, pages)
    api.build(folder, jobs=1, **options)
    return api.open_index(folder)


def found(index, query, limit=10):
    """The results' URLs, without BASE and without anchors."""
    return [r.url.partition("#")[0].removeprefix(BASE) for r in index.search(query, limit).results]


def tree_bytes(folder):
    return {
        p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.rglob("*") if p.is_file()
    }
