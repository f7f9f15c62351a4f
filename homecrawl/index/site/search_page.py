"""The search page's files, from those in web/ that tools/bundle_page.py has built."""

import html
import re
from pathlib import Path

from homecrawl.settings import IndexSettings

WEB = Path(__file__).parents[2] / "web"
_LIGHT_ACCENT, _DARK_ACCENT = "#1a56c4", "#8db1f5"  # as they stand in web/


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
    page = _source("index.html").replace("{{title}}", html.escape(settings.title))
    if settings.offline:
        page = re.sub(r'<link rel="preload"[^>]*>\n', "", page)
    light, dark = (_readable(settings.accent, on_dark) for on_dark in (False, True))
    style = _source("built/homecrawl.css")
    return {
        "index.html": page,
        "homecrawl.js": _source("built/homecrawl.js"),
        "homecrawl.css": style.replace(_LIGHT_ACCENT, light).replace(_DARK_ACCENT, dark),
        "homecrawl.svg": _source("icon.svg").replace(_LIGHT_ACCENT, light),
    }
