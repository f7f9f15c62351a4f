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
from homecrawl.index.analysis import acronyms, naming
from homecrawl.index.analysis.link_texts import AnchorFiles
from homecrawl.index.analysis.templates import Template, without_template
from homecrawl.index.scoring import LineKind
from homecrawl.settings import Field

PIECE = 8000  # characters; under 3 KB packed
MOST_PIECES = 1023
_LEVEL = 5
_LONGEST_DESCRIPTION = 400
_URL_NOISE = re.compile(r"(?:/(?:index|default))?\.(?:s?html?|php|aspx?|jsp)$", re.IGNORECASE)
_URL_BREAKS = str.maketrans("/?&", "\n\n\n")
_KIND_OF_LEVEL = [LineKind(level) for level in range(TERM + 1)]

_TypedFields = list[tuple[str, Field, list[str]]]  # name, definition, and a page's values as text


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


class Passage(msgspec.Struct, gc=False):
    """One or more lines of one kind, to be scored."""

    text: str
    kind: LineKind
    piece: int = 0  # of the stored text, which holds these lines
    votes: int = 0  # for a link text, in link_texts.VOTE_STEPS for each doubling of its users


class Document(NamedTuple):
    """All that the index holds of one page."""

    language: str
    passages: list[Passage]
    is_link: bytes  # for each line of the passages: whether it is just one of the page's links
    field_hashes: set[int]  # of the words in its text fields
    equivalents: list[str]  # keys for the acronyms that it defines
    pieces: list[bytes]  # its stored text, packed


def make_document(
    job: Job, page: Page, fields: Mapping[str, Field], anchors: AnchorFiles
) -> Document:
    own_links = frozenset(page.link_texts)
    page.sections = without_template(page.sections, job.template, own_links)
    pieces, body = _cut(page.sections)
    text = "\n".join([passage.text for passage in body])
    links = anchors.link_texts(*job.anchors)
    typed_fields = [
        (name, fields.get(name) or DEFAULT_FIELDS[name], list(map(as_text, values)))
        for name, values in page.fields.items()
    ]
    others = [*_naming_passages(job, page, links), *_field_passages(typed_fields)]
    is_link = bytes(map(own_links.__contains__, text.split("\n") if text else ()))
    name = naming.choose_name(job.url, job.title, job.title_is_shared, page.heading, links)
    about = {"url": job.url, "name": name, "pieces": len(pieces)} | _about(
        job, page, name, typed_fields
    )
    return Document(
        page.language,
        body + others,
        is_link + bytes(sum(passage.text.count("\n") + 1 for passage in others)),
        _text_field_hashes(typed_fields),
        list(acronyms.learn(f"{job.title}\n{text}", page.abbreviations)),
        [
            zlib_ng.compress(
                msgspec.json.encode(about | {"piece": n}) + f"\n{piece}".encode(), _LEVEL
            )
            for n, piece in enumerate(pieces)
        ],
    )


def _naming_passages(job: Job, page: Page, links: list[naming.LinkText]) -> Iterator[Passage]:
    """What names a page or its subject: defined terms, link texts, its title and its URL."""
    yield Passage("\n".join(page.defined), LineKind.DEFINED)
    for link in links:
        if not naming.is_generic(link.text):
            yield Passage(link.text, LineKind.LINK, votes=link.votes)
    if job.title_is_shared or naming.is_generic(job.title):
        yield Passage(job.title, LineKind.META)
        yield Passage(page.heading, LineKind.TITLE)
    else:
        yield Passage("\n".join(naming.title_parts(job.title)), LineKind.TITLE)
    yield Passage(page.title.replace(job.title, "\n", 1), LineKind.META)  # the site's name
    path = _URL_NOISE.sub("", job.url.split("/", 3)[3]) or urls.hostname(job.url)
    yield Passage(one_line(unquote(path)).translate(_URL_BREAKS), LineKind.URL)


def _field_passages(fields: _TypedFields) -> Iterator[Passage]:
    for _, field, values in fields:
        if field.search and field.type != "boolean" and not field.system:
            yield Passage("\n".join(values), LineKind.META)


def _text_field_hashes(fields: _TypedFields) -> set[int]:
    found: set[int] = set()
    for name, field, values in fields:
        if field.type == "text":
            found.update(*map(partial(_field_hashes, name), "\n".join(values).split()))
    return found


def _about(job: Job, page: Page, name: str, fields: _TypedFields) -> dict[str, object]:
    """What a result shows beside its name and snippet. Keys without a value are left out."""
    about = {
        "description": page.description[:_LONGEST_DESCRIPTION],
        "fields": {
            name: [value[:_LONGEST_DESCRIPTION] for value in values]
            for name, field, values in fields
            if field.show
        },
        "title": "" if job.title in name else job.title[:_LONGEST_DESCRIPTION],
        "unfetched": not job.name,
    }
    return {key: value for key, value in about.items() if value}


def _cut(sections: list[Section]) -> tuple[list[str], list[Passage]]:
    """The text in pieces as it is stored for snippets, and the same text as passages.

    A piece has a line for each block, and `anchor TAB heading` for each heading. One that starts
    within a section repeats the section's line.
    """
    lines: list[str] = []
    pieces, passages = [lines], []
    size, opening, anchors = 0, "", [""] * (TERM + 1)
    for section in _short_sections(sections):
        heading, text = section.heading, section.text
        opens = section.anchor or (heading and section.level < TERM)
        length = len(heading) + len(section.anchor) + len(text)
        if size + length > PIECE and size and len(pieces) < MOST_PIECES:
            pieces.append(lines := [opening] if opening and not opens else [])
            size = 0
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
            is_linked_term = section.level == TERM and section.anchor
            kind = LineKind.LINKED_TERM if is_linked_term else _KIND_OF_LEVEL[section.level]
            passages.append(Passage(heading, kind, len(pieces) - 1))
        if text:
            lines.append(text)
            passages.append(Passage(text, LineKind.TEXT, len(pieces) - 1))
    return ["\n".join(lines) for lines in pieces], passages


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
