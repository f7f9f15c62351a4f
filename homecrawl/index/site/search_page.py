"""The search page's files, from the sources in web/."""

import html
import re
from pathlib import Path

from homecrawl.settings import IndexSettings

WEB = Path(__file__).parents[2] / "web"
# One classic script: modules do not load from disk, and each file would cost a round trip.
_SCRIPTS = (
    *("words", "files", "query", "lookup", "matching", "conditions", "ranking", "snippets"),
    *("searcher", "results", "box", "main"),
)
_LIGHT_ACCENT, _DARK_ACCENT = "#1a56c4", "#8db1f5"  # as they stand in web/
_COMMENTS_AND_INDENTS = re.compile(
    r"^[ \t]*(?://[^\n]*\n|\n)?|/\*[* ].*?\*/\s*| // [^\n\"`]*$", re.MULTILINE | re.DOTALL
)


def _source(name: str) -> str:
    return (WEB / name).read_text(encoding="utf-8")


def _readable(accent: str, on_dark: bool) -> str:
    """The accent, darkened or lightened until it has WCAG's contrast against the background."""
    digits = accent[1:] if len(accent) == 7 else "".join(digit * 2 for digit in accent[1:])
    colour = [value / 255 for value in bytes.fromhex(digits)]
    while True:
        red, green, blue = (((value + 0.055) / 1.055) ** 2.4 for value in colour)
        luminance = 0.2126 * red + 0.7152 * green + 0.0722 * blue
        if luminance >= 0.38 if on_dark else luminance <= 0.14:
            return f"#{bytes(round(255 * value) for value in colour).hex()}"
        colour = [0.95 * value + 0.05 * on_dark for value in colour]


def page_files(settings: IndexSettings) -> dict[str, str]:
    script = _COMMENTS_AND_INDENTS.sub("", "".join(_source(f"{name}.js") for name in _SCRIPTS))
    # In ASCII, because someone's own page may load it under another encoding.
    script = re.sub(r"[^\0-~]", lambda found: f"\\u{ord(found[0]):04x}", script)
    page = _source("index.html").replace("{{title}}", html.escape(settings.title))
    if settings.offline:
        page = re.sub(r'<link rel="preload"[^>]*>\n', "", page)
    light, dark = (_readable(settings.accent, on_dark) for on_dark in (False, True))
    style = _COMMENTS_AND_INDENTS.sub("", _source("style.css"))
    return {
        "index.html": page,
        "homecrawl.js": f'(() => {{\n"use strict";\n{script}}})();\n',
        "homecrawl.css": style.replace(_LIGHT_ACCENT, light).replace(_DARK_ACCENT, dark),
        "homecrawl.svg": _source("icon.svg").replace(_LIGHT_ACCENT, light),
    }
