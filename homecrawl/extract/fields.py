"""Fields: values picked from a page by the user's rules, transformed and typed."""

import math
import re
from collections.abc import Callable, Mapping
from datetime import datetime
from functools import cache
from typing import Any
from urllib.parse import unquote
lazy from email.utils import parsedate_to_datetime

from selectolax.lexbor import LexborHTMLParser, SelectolaxError
lazy from lxml import etree

from homecrawl import urls
from homecrawl.errors import UsageError
from homecrawl.extract.html.tree import Tree, visible_text
from homecrawl.extract.html.xpath import XPathReader
from homecrawl.extract.language import language_tag, undeclared_language
from homecrawl.extract.page import Page, Value, one_line
from homecrawl.settings import Field, Settings, Step
from homecrawl.timed_patterns import TimedPattern, check_pattern

_ENGLISH_MONTHS = ". Only English month names are known: a `replace` step can translate one"
DEFAULT_FIELDS = {
    "description": Field(meta="description", type="text"),
    "keywords": Field(meta="keywords", multiple=True, transform=(Step(split=","),)),
    # These four are filled by `add_default_fields`, from more sources than a Field can name.
    "date": Field(meta="date", type="date", search=False),
    "lang": Field(meta="content-language", search=False),
    "filetype": Field(system="type"),
    "site_name": Field(meta="og:site_name", search=False),
}
_PICKED_DEFAULTS = {name: DEFAULT_FIELDS[name] for name in ("description", "keywords")}
MOST_VALUES = 100
_BOOLEANS = dict.fromkeys(("true", "yes", "on", "1"), True)
_BOOLEANS |= dict.fromkeys(("false", "no", "off", "0"), False)
_SIMPLE_STEPS: dict[str, Callable[[str], str]] = {
    "trim": str.strip,
    "lower": str.lower,
    "upper": str.upper,
    "title": str.title,
}
_DATE_FORMATS = ("%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y", "%Y/%m/%d")
_DATE_TRIMMINGS = re.compile(r"^\w+day,? |(?<=\d)(?:st|nd|rd|th)\b|(?<=Sep)t\b|[,.]")


def check_selectors(settings: Settings) -> None:
    """Refuse a bad selector now and by name, not on every page."""
    selectors = [(f"fields.{name}.css", field.css) for name, field in settings.fields.items()]
    for n, rule in enumerate(settings.pages):
        selectors += [(f"pages[{n}].l{level}", css) for level, css in enumerate(rule.levels)]
        selectors += [(f"pages[{n}].content", rule.content)]
        selectors += [(f"pages[{n}].exclude", css) for css in rule.excluded]
    for place, selector in selectors:
        try:
            if selector or place.endswith("exclude"):
                LexborHTMLParser("").css(selector)
        except SelectolaxError:
            raise UsageError(
                f'homecrawl.toml: {place}: "{selector}" is not a CSS selector'
            ) from None
    for name, field in settings.fields.items():
        for key, pattern in (("regex", field.regex), ("url", field.url)):
            try:
                check_pattern(pattern)
            except ValueError as error:
                raise UsageError(f"homecrawl.toml: fields.{name}.{key}: {error}") from None
        if field.xpath:
            try:
                etree.XPath(field.xpath)(etree.Element("html"))
            except etree.XPathError as error:
                raise UsageError(f"homecrawl.toml: fields.{name}.xpath: {error}") from None


def read_fields(page: Page, fields: Mapping[str, Field], file_type: str, tree: Tree | None) -> None:
    """Fill `page.fields`, and `page.problems` with the values that do not convert."""
    paths = XPathReader(tree.source if tree else "")
    for name, field in (_PICKED_DEFAULTS | dict(fields)).items():
        if field.match != "*" and not urls.matches(field.match, page.url):
            continue
        if field.xpath and tree:
            raw = _as_texts(paths.evaluate(field.xpath))
        elif field is DEFAULT_FIELDS["description"]:
            raw = [page.description]  # which may come from og:description
        else:
            raw = _pick(page, name, field, file_type, tree)
        values: list[Value] = []
        for text in _transform(raw, field)[: MOST_VALUES if field.multiple else 1]:
            try:
                values.append(_convert(text, field))
            except ValueError:
                problem = f'field {name}: "{text[:60]}" is not a valid {field.type}'
                has_month_name = "%b" in field.format.lower()
                page.problems.append(problem + (_ENGLISH_MONTHS if has_month_name else ""))
        if values:
            page.fields[name] = list(dict.fromkeys(values))
    if described := page.fields.get("description"):
        page.description = str(described[0])


def add_default_fields(
    page: Page, fields: Mapping[str, Field], file_type: str, date: str, site_name: str = ""
) -> None:
    """Add what a page whose text has been read says of itself, where the user has not redefined
    the field."""
    if redefined := page.fields.get("lang"):
        page.language = str(redefined[0])
    page.language = page.language or undeclared_language(page.url, page.main_text)
    stated = {
        "date": date,
        "lang": language_tag(page.language),
        "filetype": file_type,
        "site_name": site_name,
    }
    page.fields |= {name: [value] for name, value in stated.items() if value and name not in fields}


@cache
def _pattern(name: str, pattern: str) -> TimedPattern:
    return TimedPattern(pattern, f"homecrawl.toml: fields.{name}.regex")


def _pick(page: Page, name: str, field: Field, file_type: str, tree: Tree | None) -> list[str]:
    if field.system:
        known = {"id": urls.key(page.url), "url": page.url, "title": page.title, "type": file_type}
        return [known[field.system]]
    if field.regex:
        return _pattern(name, field.regex).find_all(tree.source if tree else page.text)
    if field.url:
        return _pattern(name, field.url).find_all(unquote(page.url))
    if tree and field.meta:
        return tree.meta.get(field.meta.lower(), [])
    if tree and field.css:
        nodes = tree.document.css(field.css)
        return [
            n.attrs.sget(field.attribute) if field.attribute else visible_text(n) for n in nodes
        ]
    return []


def _as_texts(result: Any) -> list[str]:
    """Of what an XPath gives."""
    items = result if isinstance(result, list) else [result]
    return [item.xpath("string()") if hasattr(item, "tag") else as_text(item) for item in items]


def as_text(value: object) -> str:
    """A value as it is shown, and typed in `field:value`."""
    if isinstance(value, bool):
        return str(value).lower()
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _transform(values: list[str], field: Field) -> list[str]:
    values = _tidy(values)
    for step in field.transform:
        if isinstance(step, str):
            values = [_SIMPLE_STEPS[step](value) for value in values]
            continue
        if step.replace:
            values = [value.replace(*step.replace) for value in values]
        if step.split:
            values = [part for value in values for part in value.split(step.split)]
        values = _tidy(values)
        if step.map:
            values = _tidy([step.map.get(value, value) for value in values])
        if step.default is not None and not values:
            values = [as_text(step.default)]
    return values


def _tidy(values: list[str]) -> list[str]:
    return [line for value in values if (line := one_line(value))]


def _convert(text: str, field: Field) -> Value:
    match field.type:
        case "integer" if abs(int(text)) < 2**53:
            return int(text)
        case "float" if math.isfinite(float(text)):
            return float(text)
        case "boolean" if text.lower() in _BOOLEANS:
            return _BOOLEANS[text.lower()]
        case "date":
            return _date(text, field.format).date().isoformat()
        case "text" | "string":
            return text
    raise ValueError(text)


def _date(text: str, pattern: str) -> datetime:
    """Only spellings that mean one day: 01/02/2024 needs the field's `format`."""
    if pattern:
        return datetime.strptime(text, pattern)
    plain = _DATE_TRIMMINGS.sub("", text)
    for unambiguous in _DATE_FORMATS:
        try:
            return datetime.strptime(plain, unambiguous)
        except ValueError:
            continue
    return datetime.fromisoformat(text) if text[:4].isdigit() else parsedate_to_datetime(text)
