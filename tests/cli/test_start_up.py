"""A command does not wait for libraries that it has no use for."""

import subprocess
import sys

import pytest

_LOADED = "import sys, homecrawl.cli.commands.{}; print(*sys.modules)"


@pytest.mark.parametrize(
    ("command", "unwanted"),
    [
        ("search", "numpy msgspec sqlite3 tqdm requests selectolax"),
        ("index", "numpy lxml html5lib requests regex"),
        ("crawl", "numpy lxml html5lib playwright pypdfium2 regex"),
        ("status", "numpy lxml requests"),
    ],
)
def test_heavy_libraries_load_only_when_they_are_used(command, unwanted):
    loaded = subprocess.check_output([sys.executable, "-c", _LOADED.format(command)], text=True)
    assert "homecrawl.cli" in loaded.split()
    assert set(unwanted.split()).isdisjoint(loaded.split())
