"""One page made ready for the index: its name, its text in pieces, and the lines to score."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache, partial
from typing import NamedTuple
from urllib.parse import unquote

import msgspec

from homecrawl import urls, words
from homecrawl.corpus.parsed.page_store import PageStore
from homecrawl.extract.fields import DEFAULT_FIELDS, as_text
from homecrawl.extract.file_types import HTML
from homecrawl.extract.language import language_tag
from homecrawl.extract.page import Page, one_line
from homecrawl.extract.titles import title_parts
from homecrawl.index.analysis import acronyms, borrowed_text, identifiers, naming
from homecrawl.index.analysis.boilerplate import without_template
from homecrawl.index.analysis.link_texts import AnchorFiles
from homecrawl.index.analysis.page_context import PageContext
from homecrawl.index.analysis.stored_text import Passage, cut_into_pieces
from homecrawl.index.scoring import LineKind
from homecrawl.kinds.entries import LinkTexts
from homecrawl.kinds.volatile import line_hash
from homecrawl.settings import Field

_LONGEST_DESCRIPTION = 400
_URL_NOISE = re.compile(r"(?:/(?:index|default))?\.(?:s?html?|php|aspx?|jsp)$", re.IGNORECASE)
_URL_BREAKS = str.maketrans("/?&", "\n\n\n")
_OFTEN_SITE_WIDE = "description", "keywords"

_TypedFields = list[tuple[str, Field, list[str]]]  # name, definition, and a page's values as text


class Job(NamedTuple):
    """All that a page's postings depend on, beside its stored text."""

    signature: int
    source: int
    store_id: int | None  # None for a page that is known only by the links to it
    url: str
    context: PageContext
    anchors: tuple[int, int]  # their start and count
    size: int


class Document(NamedTuple):
    """All that the index holds of one page."""

    language: str
    passages: list[Passage]
    is_link: bytes  # for each line of the passages: whether it is just one of the page's links
    field_hashes: set[int]  # of the words in its text fields
    equivalents: list[str]  # keys for the acronyms that it defines
    pieces: list[bytes]  # its stored text


def make_document(
    job: Job, page: Page, store: PageStore, fields: Mapping[str, Field], anchors: AnchorFiles
) -> Document:
    context = job.context
    page.fields = context.complete_fields(page.fields, fields)
    own_links = frozenset(page.link_texts)
    pieces, body = _own_text(page, own_links, context, store)
    text = "\n".join([passage.text for passage in body])
    links = anchors.link_texts(*job.anchors)
    title = naming.own_title(job.url, page.title, context.template.affixes)
    title = naming.spelt_out(title, page.heading)
    if context.stands_for_its_site and naming.is_generic(title):
        title = context.site_name
    name = naming.choose_name(job.url, title, context.title_is_shared, page.heading, links)
    typed_fields = [
        (name, fields.get(name) or DEFAULT_FIELDS[name], list(map(as_text, values)))
        for name, values in page.fields.items()
    ]
    # The first page of a list has the name for them all.
    others = [] if context.is_later_page else list(_naming_passages(job, page, title, name, links))
    if readings := [other for shown, other in page.other_readings.items() if shown in text]:
        others.append(Passage("\n".join(readings), LineKind.LISTED))
    others += _field_passages(typed_fields, context)
    others += [*identifiers.joined_numbers(body), *identifiers.defined_names(pieces)]
    is_link = bytes(map(own_links.__contains__, text.split("\n") if text else ()))
    about = {"url": job.url, "name": name, "pieces": len(pieces)}
    about |= _about(job, page, "" if title in name else title, typed_fields)
    return Document(
        page.language,
        body + others,
        is_link + bytes(sum(passage.text.count("\n") + 1 for passage in others)),
        _text_field_hashes(typed_fields),
        list(acronyms.learn(f"{title}\n{text}", page.abbreviations)),
        [
            msgspec.json.encode(about | {"piece": n}) + f"\n{piece}".encode()
            for n, piece in enumerate(pieces)
        ],
    )


def _own_text(
    page: Page, own_links: frozenset[str], context: PageContext, store: PageStore
) -> tuple[list[str], list[Passage]]:
    """Without the site's template, and on a listing without what belongs to other pages."""
    page.sections = without_template(page.sections, context.template, own_links)
    if (borrowing := context.borrowing) is None:
        return cut_into_pieces(page.sections)
    lent = {text for text in own_links if line_hash(text) in borrowing.link_texts}

    def is_kept(line: str) -> bool:
        """The template's lines are no owner's, and a snippet can show the links."""
        return line in lent or line_hash(line) in context.template.kept

    text_of = partial(_owners_text, store)
    sections = borrowed_text.without_borrowed_text(page.sections, borrowing, text_of, is_kept)
    pieces, passages = cut_into_pieces(sections)
    names = LinkTexts(lent, sum(passage.text.count("\n") + 1 for passage in passages))
    for passage in passages:
        passage.text = borrowed_text.without_links(passage.text, names)
    return pieces, [passage for passage in passages if passage.text]


@lru_cache(maxsize=600)
def _owners_text(store: PageStore, owner: borrowed_text.Owner) -> borrowed_text.OwnersText:
    return borrowed_text.owners_text(store.page(owner.store_id), owner.size)


def _naming_passages(
    job: Job, page: Page, title: str, name: str, links: list[naming.LinkText]
) -> Iterator[Passage]:
    """What names a page or its subject: defined terms, link texts, its title and its URL."""
    yield Passage("\n".join(page.defined), LineKind.DEFINED)
    heading, links = page.heading, [link for link in links if not naming.is_generic(link.text)]
    for link in links:
        # Systems link to each article by its title, which would then count twice.
        if not (naming.only_repeats(link.text, title) or naming.only_repeats(link.text, heading)):
            yield Passage(link.text, LineKind.LINK, votes=link.votes)
    if job.context.title_is_shared or naming.is_generic(title):
        yield Passage(title, LineKind.META)
        names = [heading or (name if links and job.store_id is not None else "")]
    else:
        names = list(title_parts(title))
    if job.context.stands_for_its_site:  # what the site is called is this page's name
        called = (link.text for link in links[: naming.LINK_TEXTS_TRIED] if not link.is_shared)
        yield Passage(
            "\n".join(dict.fromkeys([job.context.site_name, *called])), LineKind.SITE_NAME
        )
        names = list(dict.fromkeys([*names, job.context.site_name]))
        yield Passage(urls.hostname(job.url).removeprefix("www."), LineKind.URL)
    yield Passage("\n".join(names), LineKind.TITLE)
    yield Passage(page.title.replace(title, "\n", 1), LineKind.META)  # the site's name
    path = _URL_NOISE.sub("", job.url.split("/", 3)[3]) or urls.hostname(job.url)
    yield Passage(one_line(unquote(path)).translate(_URL_BREAKS), LineKind.URL)


def _field_passages(fields: _TypedFields, context: PageContext) -> Iterator[Passage]:
    for name, field, values in fields:
        is_the_sites = context.description_is_shared or context.is_later_page
        if is_the_sites and name in _OFTEN_SITE_WIDE:
            continue
        if field.search and field.type != "boolean" and not (field.system or field.url):
            yield Passage("\n".join(values), LineKind.META)
        elif field is DEFAULT_FIELDS["date"]:
            yield Passage(values[0].partition("-")[0], LineKind.META)  # its year


def _text_field_hashes(fields: _TypedFields) -> set[int]:
    found: set[int] = set()
    for name, field, values in fields:
        if field.type == "text":
            found.update(*map(partial(_field_hashes, name), "\n".join(values).split()))
    return found


def _about(job: Job, page: Page, title: str, fields: _TypedFields) -> dict[str, object]:
    """What a result shows beside its name and snippet. Keys without a value are left out."""
    first = {name: values[0][:_LONGEST_DESCRIPTION] for name, _, values in fields}
    description = "" if job.context.description_is_shared else page.description
    about = {
        "description": description[:_LONGEST_DESCRIPTION],
        "fields": {
            name: [value[:_LONGEST_DESCRIPTION] for value in values]
            for name, field, values in fields
            if field.show
        },
        "title": title[:_LONGEST_DESCRIPTION],
        "date": first.get("date"),
        "site_name": first.get("site_name"),
        "filetype": "" if first.get("filetype") == HTML else first.get("filetype"),
        "lang": language_tag(page.language)[:_LONGEST_DESCRIPTION],
        "unfetched": job.store_id is None,
    }
    return {key: value for key, value in about.items() if value}


@lru_cache(maxsize=10_000)
def _field_hashes(name: str, chunk: str) -> list[int]:
    return [words.field_hash(name, term) for term in words.terms(chunk)]
