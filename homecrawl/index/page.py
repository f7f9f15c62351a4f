"""The search page's files, from the sources in web/."""

import html
import re
from pathlib import Path

from homecrawl.settings import IndexSettings

WEB = Path(__file__).parent.parent / "web"
# Classic scripts in one file: modules do not load from disk, and each file would cost a round trip.
_SCRIPTS = ("words", "files", "query", "matching", "ranking", "snippets", "search", "view", "main")
_COMMENTS_AND_INDENTS = re.compile(
    r"^[ \t]*(?:/\*.*?\*/\n|//[^\n]*\n|\n)?", re.MULTILINE | re.DOTALL
)


def _source(name: str) -> str:
    return (WEB / name).read_text(encoding="utf-8")


def page_files(settings: IndexSettings) -> dict[str, str]:
    script = "".join(_source(f"{name}.js") for name in _SCRIPTS)
    page = _source("index.html")
    if settings.offline:
        page = re.sub(r'<link rel="preload"[^>]*>\n', "", page)
    return {
        "index.html": page.replace("{{title}}", html.escape(settings.title)),
        "homecrawl.js": f'(() => {{\n"use strict";\n{_COMMENTS_AND_INDENTS.sub("", script)}}})();\n',
        "homecrawl.css": _COMMENTS_AND_INDENTS.sub("", _source("style.css")).replace(
            "--homecrawl-accent: #1a56c4", f"--homecrawl-accent: {settings.accent}"
        ),
    }
