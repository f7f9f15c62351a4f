"""The search page's files, from those in web/ that tools/bundle_page.py has built."""

import html
import json
import re
import zlib
from collections.abc import Mapping
from pathlib import Path

from homecrawl.errors import UsageError
from homecrawl.settings import IndexSettings

Texts = Mapping[str, str | dict[str, str]]  # a plural has a text for each of its forms

WEB = Path(__file__).parents[2] / "web"
_LIGHT_ACCENT, _DARK_ACCENT = "#1a56c4", "#8db1f5"  # as they stand in web/
_LANGUAGE_TAG = re.compile(r"(?!ui$)[a-z]{2,3}(?:-[a-z0-9]{2,8})*")
_PLURAL_FORMS = {"zero", "one", "two", "few", "many", "other"}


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


def _strings(settings: IndexSettings) -> dict[str, Texts]:
    """The interface's texts by language, with the owner's changes."""
    files = sorted((WEB / "strings").glob("*.json"))
    strings: dict[str, Texts] = {file.stem: json.loads(file.read_bytes()) for file in files}
    known = set(strings["en"])
    for typed, changes in sorted(settings.strings.items(), key=lambda item: len(item[0])):
        tag, place = typed.lower().replace("_", "-"), f"homecrawl.toml: index.strings.{typed}"
        if not _LANGUAGE_TAG.fullmatch(tag):
            raise UsageError(f"{place}: name a language by its tag, such as en or pt-BR")
        for key, text in changes.items():
            if key not in known and not key.startswith("field."):
                raise UsageError(f"{place}: there is no string `{key}` (see docs/embedding.md)")
            is_plural = key == "results" and "other" in text and set(text) <= _PLURAL_FORMS
            if isinstance(text, dict) and not is_plural:
                raise UsageError(
                    f"{place}.{key}: write a text. Only `results` takes plural forms, with `other`"
                )
        base = strings.get(tag) or strings.get(tag.partition("-")[0]) or strings["en"]
        strings[tag] = {**base, **changes}
    return strings


def page_files(settings: IndexSettings) -> dict[str, str]:
    strings, wanted = _strings(settings), settings.language.lower().replace("_", "-")
    language = next(tag for tag in (wanted, wanted.partition("-")[0], "en") if tag in strings)
    light, dark = (_readable(settings.accent, on_dark) for on_dark in (False, True))
    style = _source("built/homecrawl.css")
    loaded = {
        "homecrawl.css": style.replace(_LIGHT_ACCENT, light).replace(_DARK_ACCENT, dark),
        "homecrawl-ui.js": _source("built/homecrawl-ui.js"),
    }
    for tag, texts in strings.items():
        detail = json.dumps(texts, separators=(",", ":"), ensure_ascii=False)
        event = f'new CustomEvent("data",{{detail:{detail}}})'
        loaded[f"homecrawl-{tag}.js"] = f"document.currentScript.dispatchEvent({event});\n"
    # In their addresses, so that a browser never mixes the files of two versions.
    version = f"{zlib.crc32(''.join(loaded.values()).encode()):08x}"
    labels = {tag: texts["search"] for tag, texts in strings.items()}
    site = {"version": version, "language": language, "labels": labels}
    about_site = json.dumps(site, separators=(",", ":"))
    page = _source("index.html").replace("{{version}}", version).replace("{{language}}", language)
    if settings.offline:
        page = re.sub(r'<link rel="preload"[^>]*>\n', "", page)
    is_stock = settings.title == IndexSettings().title
    page = page.replace("{{stock}}", " data-stock-title" if is_stock else "")
    return loaded | {
        "homecrawl.js": _source("built/homecrawl.js").replace('JSON.parse("{{site}}")', about_site),
        "homecrawl.svg": _source("icon.svg").replace(_LIGHT_ACCENT, light),
        "index.html": page.replace("{{title}}", html.escape(settings.title)),
    }
