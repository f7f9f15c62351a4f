"""One page made ready for the index: its name, its text in pieces, and the lines to score."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache, partial
from typing import NamedTuple
from urllib.parse import unquote

import msgspec
from zlib_ng import zlib_ng

from homecrawl import urls, words
from homecrawl.extract.fields import DEFAULT_FIELDS, as_text
from homecrawl.extract.page import TERM, Page, Section, one_line
from homecrawl.index import scoring
from homecrawl.index.analysis import acronyms, naming
from homecrawl.index.analysis.link_texts import AnchorFiles
from homecrawl.index.analysis.templates import Template, without_template
from homecrawl.settings import Field

PIECE = 8000  # characters; under 3 KB packed
MOST_PIECES = 1023
_LEVEL = 5
_LONGEST_DESCRIPTION = 400
_URL_NOISE = re.compile(r"(?:/(?:index|default))?\.(?:s?html?|php|aspx?|jsp)$", re.IGNORECASE)
_URL_BREAKS = str.maketrans("/?&", "\n\n\n")


class Job(NamedTuple):
    """All that a page's postings depend on, beside its stored text."""

    signature: int
    source: int
    name: str  # in the catalog; "" for a page that is known only by the links to it
    url: str
    title: str
    title_is_shared: bool
    template: Template
    anchors: tuple[int, int]  # their start and count
    size: int


class Document:
    def __init__(
        self, job: Job, page: Page, fields: Mapping[str, Field], anchors: AnchorFiles
    ) -> None:
        self.language = page.language
        # Text to score, and for each segment: kind | votes << 4 | piece << 12.
        self.segments: list[str] = []
        self.labels: list[int] = []
        self.field_hashes: set[int] = set()
        link_texts = frozenset(page.link_texts)
        page.sections = without_template(page.sections, job.template, link_texts)
        pieces = self._cut(page.sections)
        text = "\n".join(self.segments)
        self.is_listed = bytes(map(link_texts.__contains__, text.split("\n") if text else ()))
        self._add("\n".join(page.defined), scoring.DEFINED)
        links = anchors.link_texts(*job.anchors)
        for link in links:
            if not naming.is_generic(link.text):
                self._add(link.text, scoring.LINK | link.votes << 4)
        name = naming.choose_name(job.url, job.title, job.title_is_shared, page.heading, links)
        if job.title_is_shared or naming.is_generic(job.title):
            self._add(job.title, scoring.META)
            self._add(page.heading, scoring.TITLE)
        else:
            self._add("\n".join(naming.title_parts(job.title)), scoring.TITLE)
        self._add(page.title.replace(job.title, "\n", 1), scoring.META)  # the site's name
        path = _URL_NOISE.sub("", job.url.split("/", 3)[3]) or urls.hostname(job.url)
        self._add(one_line(unquote(path)).translate(_URL_BREAKS), scoring.URL)
        about: dict[str, object] = {"url": job.url, "name": name, "pieces": len(pieces)}
        about |= self._read_fields(page, fields)
        if job.title not in name:
            about["title"] = job.title[:_LONGEST_DESCRIPTION]
        if not job.name:
            about["unfetched"] = True
        self.equivalents = acronyms.learn(f"{job.title}\n{text}", page.abbreviations)
        self.pieces = [
            zlib_ng.compress(
                msgspec.json.encode(about | {"piece": n}) + f"\n{piece}".encode(), _LEVEL
            )
            for n, piece in enumerate(pieces)
        ]

    def _add(self, text: str, label: int) -> None:
        self.segments.append(text)
        self.labels.append(label)

    def _read_fields(self, page: Page, fields: Mapping[str, Field]) -> dict[str, object]:
        about: dict[str, object] = {}
        description = page.description[:_LONGEST_DESCRIPTION]
        if description:
            about["description"] = description
        shown = {}
        for name, values in page.fields.items():
            field, text = fields.get(name) or DEFAULT_FIELDS[name], "\n".join(map(as_text, values))
            if field.search and field.type != "boolean" and not field.system:
                self._add(text, scoring.META)
            if field.show:
                shown[name] = [as_text(value)[:_LONGEST_DESCRIPTION] for value in values]
            if field.type == "text":
                self.field_hashes.update(*map(partial(_field_hashes, name), text.split()))
        return about | ({"fields": shown} if shown else {})

    def _cut(self, sections: list[Section]) -> list[str]:
        """The text as stored for snippets: a line for each block, `anchor TAB heading` for each
        heading. A piece that starts within a section repeats the section's line."""
        pieces: list[list[str]] = [[]]
        lines, size, opening, anchors, piece = pieces[0], 0, "", [""] * (TERM + 1), 0
        add_segment, add_label = self.segments.append, self.labels.append
        for section in _short_sections(sections):
            heading, text = section.heading, section.text
            opens = section.anchor or (heading and section.level < TERM)
            length = len(heading) + len(section.anchor) + len(text)
            if size + length > PIECE and size and len(pieces) < MOST_PIECES:
                pieces.append(lines := [opening] if opening and not opens else [])
                size, piece = 0, len(pieces) - 1 << 12
            size += length
            if opens:
                # Without an id of its own, the nearest place to link to is a heading above it.
                anchors[section.level :] = [section.anchor] * (TERM + 1 - section.level)
                anchor = next(filter(None, reversed(anchors[2:])), section.anchor)
                is_top = section.level == 1 and not opening
                lines.append(opening := f"{'' if is_top else anchor}\t{heading}")
            elif heading:
                lines.append(heading)
            if heading:
                add_segment(heading)
                add_label(section.level + (section.level == TERM and bool(section.anchor)) | piece)
            if text:
                lines.append(text)
                add_segment(text)
                add_label(piece)
        return ["\n".join(lines) for lines in pieces]


@lru_cache(maxsize=10_000)
def _field_hashes(name: str, chunk: str) -> list[int]:
    return [words.field_hash(name, term) for term in words.terms(chunk)]


def _short_sections(sections: list[Section]) -> Iterator[Section]:
    for section in sections:
        if len(section.text) <= PIECE // 3:
            yield section
            continue
        first, *rest = _parts(section.text)
        yield Section(section.level, section.anchor, section.heading, first)
        yield from (Section(0, "", "", part) for part in rest)


def _parts(text: str) -> Iterator[str]:
    """A long text in thirds of a piece, cut between lines. Only a line longer than a whole
    piece is itself cut: between sentences if it has any."""
    start = 0
    while len(text) - start > PIECE // 3:
        end = text.rfind("\n", start, start + PIECE // 3)
        if end < 0:
            end = text.find("\n", start, start + PIECE)
        if end < 0 and len(text) - start <= PIECE:
            break
        if end < 0:
            stops = (text.rfind(stop, start, start + PIECE) + 1 for stop in (". ", "。", " "))
            end = next(filter(None, stops), start + PIECE)
        yield text[start:end]
        start = end + (text[end] in " \n")
    yield text[start:]
