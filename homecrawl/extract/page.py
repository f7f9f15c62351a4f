"""What a page yields."""

from collections.abc import Iterator

from msgspec import Struct, field

Value = str | int | float | bool

TERM = 5  # the level of a defined term or a minor heading, below h1 to h4


class Section(Struct, array_like=True, gc=False):
    """A heading and the text up to the next one. Text before any heading has level 0."""

    level: int
    anchor: str
    heading: str
    text: str  # one line for each block
    in_main: bool = False  # within <main> or <article>


class Link(Struct, array_like=True, gc=False):
    url: str
    text: str = ""
    fragment: bool = False  # to a place within the page
    menu: bool = False  # in the page's navigation
    vote: bool = True  # false for rel="nofollow", "ugc" and "sponsored"


class Page(Struct):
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
    link_texts: list[str] = field(default_factory=list)  # only while it is stored
    defined: list[str] = field(default_factory=list)  # the terms in <dfn>
    abbreviations: dict[str, str] = field(default_factory=dict)
    fields: dict[str, list[Value]] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)  # field values that did not convert

    @property
    def heading(self) -> str:
        """The first of the highest headings."""
        return next((s.heading for n in range(1, TERM) for s in self.sections if s.level == n), "")

    @property
    def text(self) -> str:
        return "\n".join([part for s in self.sections for part in (s.heading, s.text) if part])

    def lines(self) -> Iterator[tuple[Section, bool, str]]:
        """Each heading and block in order, with its section and whether it is the heading."""
        for section in self.sections:
            if section.heading:
                yield section, True, section.heading
            if section.text:
                for line in section.text.split("\n"):
                    yield section, False, line


_CONTROLS = dict.fromkeys([*range(0x20), *range(0x7F, 0xA0)], " ")


def one_line(text: str) -> str:
    text = " ".join(text.split())
    return text if text.isprintable() else " ".join(text.translate(_CONTROLS).split())
