"""What a page yields."""

from collections.abc import Iterator
from enum import StrEnum

from msgspec import Struct, field

Value = str | int | float | bool

TERM = 5  # the level of a defined term or a minor heading, below h1 to h4
PROSE_LENGTH = 60  # characters from which a line counts as prose, and not as a label


class Section(Struct, array_like=True, gc=False):
    """A heading and the text up to the next one. Text without a heading has level 0."""

    level: int
    anchor: str
    heading: str
    text: str  # one line for each block
    in_main: bool = False  # within <main> or <article>
    is_secondary: bool = False  # comments, teasers, sidebars, footers and the like

    @property
    def lines(self) -> list[str]:
        """The heading, if there is one, and then the blocks."""
        blocks = self.text.split("\n") if self.text else []
        return [self.heading, *blocks] if self.heading else blocks


class Link(Struct, array_like=True, gc=False):
    """A link in the page's body."""

    url: str
    text: str = ""
    fragment: bool = False  # to a place within the page
    menu: bool = False  # in the page's navigation
    vote: bool = True  # false for rel="nofollow", "ugc" and "sponsored"


class Relation(StrEnum):
    """What a page's head says that another URL is to it."""

    CANONICAL = "canonical"
    SEQUENCE = "sequence"  # the next or the previous page
    TRANSLATION = "translation"
    FEED = "feed"
    SITEMAP = "sitemap"


class HeadLink(Struct, array_like=True, gc=False):
    """A URL that a page names for machines."""

    url: str
    relation: Relation


class Feature(StrEnum):
    """Markup that helps to tell what kind of page a short one is."""

    SCRIPT = "script"
    PASSWORD_FIELD = "password field"
    BOT_CHECK = "bot check"
    EMBEDDED_MEDIA = "embedded media"  # a video, map or document
    SINGLE_IMAGE = "single image"  # without a caption


class MarkedField(Struct, array_like=True, frozen=True):
    """A field that a page's own markup declares."""

    label: str
    is_facet: bool = False
    is_shown: bool = False

    def merged_with(self, earlier: MarkedField | None) -> MarkedField:
        if earlier is None:
            return self
        return MarkedField(
            earlier.label, self.is_facet or earlier.is_facet, self.is_shown or earlier.is_shown
        )


class Page(Struct):
    """One page or document: its text, its links, and what it says of itself."""

    url: str
    title: str = ""
    description: str = ""
    language: str = ""
    canonical: str = ""
    redirect: str = ""  # where a prompt meta refresh leads
    noindex: bool = False
    nofollow: bool = False
    sections: list[Section] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    head_links: list[HeadLink] = field(default_factory=list)
    link_texts: list[str] = field(default_factory=list)  # only while it is stored
    defined: list[str] = field(default_factory=list)  # the terms in <dfn>
    abbreviations: dict[str, str] = field(default_factory=dict)
    other_readings: dict[str, str] = field(default_factory=dict)  # see as_shown.py
    features: list[Feature] = field(default_factory=list)  # only of a page with little main text
    fields: dict[str, list[Value]] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)  # field values that did not convert
    has_marked_body: bool = False
    marked_fields: dict[str, MarkedField] = field(default_factory=dict)

    @property
    def heading(self) -> str:
        """The first of the highest headings in the main text."""
        highest, heading = TERM, ""
        for section in self.sections:
            if 0 < section.level < highest and not section.is_secondary:
                highest, heading = section.level, section.heading
                if highest == 1:
                    break
        return heading

    @property
    def text(self) -> str:
        """All of it but the navigation."""
        return _joined(self.sections)

    @property
    def main_text(self) -> str:
        """The text without comments, teasers, sidebars, footers and the like."""
        return _joined([section for section in self.sections if not section.is_secondary])

    @property
    def main_size(self) -> int:
        """In characters."""
        return sum([len(s.heading) + len(s.text) for s in self.sections if not s.is_secondary])

    def lines(self) -> Iterator[tuple[Section, bool, str]]:
        """Each heading and block in order, with its section and whether it is the heading."""
        for section in self.sections:
            if section.heading:
                yield section, True, section.heading
            if section.text:
                for line in section.text.split("\n"):
                    yield section, False, line


def _joined(sections: list[Section]) -> str:
    return "\n".join([part for s in sections for part in (s.heading, s.text) if part])


_CONTROLS = dict.fromkeys([*range(0x20), *range(0x7F, 0xA0)], " ")


def one_line(text: str) -> str:
    text = " ".join(text.split())
    return text if text.isprintable() else " ".join(text.translate(_CONTROLS).split())
