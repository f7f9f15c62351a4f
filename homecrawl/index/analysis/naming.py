"""A result's name, from the two that every page has: the text of the links to it, and its title."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from urllib.parse import unquote

from msgspec import Struct
from msgspec.structs import replace

from homecrawl import urls, words
from homecrawl.extract.titles import title_parts
from homecrawl.index.scoring import STOP_WORDS
from homecrawl.kinds.outline import is_home
from homecrawl.kinds.volatile import DAY_AND_MONTH
from homecrawl.site_format import FOLDER_ROOT

SHORT = 80  # characters for both names together
MANY = 3  # pages behind one link text, or under one title
LINK_TEXTS_TRIED = 8
_LONGEST = 160

_GENERIC_WORDS = STOP_WORDS | frozenset(
    """click here read more learn see view go back next previous prev up top link links page pages
    document untitled new default index home homepage main welcome continue reading details detail
    info information full story article post source src download pdf html website site visit find
    out further open title null undefined none section chapter part appendix table figure item
    above below following earlier later first last older newer permalink online now available
    edit log login sign permanent share print reply comment comments
    hier mehr weiter weiterlesen zurück startseite ici suite lire la plus accueil suivant précédent
    aquí más leer inicio siguiente anterior""".split()  # noqa: SIM905
)
_ADDRESS = re.compile(
    r"(?:https?://|www\.|\.{0,2}/)\S*|[\w./-]+\.(?:html?|php|aspx?|pdf|docx?|jpe?g|png)", re.I
)
# The texts of a language switch.
_LANGUAGE_NAMES = frozenset(
    """english español castellano français deutsch italiano português nederlands polski svenska
    norsk dansk suomi čeština magyar română türkçe català cymraeg gaeilge русский
    українська ελληνικά العربية فارسی עברית हिन्दी 日本語 한국어 中文 简体中文 繁體中文
    ไทย indonesia bahasa tiếng việt kreyòl spanish french german en version""".split()  # noqa: SIM905
)
# "Next" and a title, which only the site's style sheet keeps apart.
_STEP_LABEL = re.compile(
    r"^(?:Next|Prev|Previous|Up|Weiter|Zurück|Suivant|Précédent)(?:(?=[A-Z0-9])|: )"
)
_CROSS_REFERENCE = re.compile(r"\w+ [\dA-Z][\d.]*, ?[“„«\"] ?(.*?) ?[”“»\"]?")  # Section 3, “Name”
_CUT_SHORT = "…", "..."
_WRAPPING = ' ,;:"“”«»‹›←→'
_NUMBERING = re.compile(r"[\d.]+[a-z]?|[ivx]+|[a-z](?:\.[\d.]+)?")


class LinkText(Struct, gc=False):
    """One of the texts of the links to a page."""

    text: str
    pages: int  # that use it for this page, without a #fragment
    votes: int  # its worth in ranking
    is_shared: bool  # it leads to many different pages


def own_title(url: str, full_title: str, shared: Sequence[str]) -> str:
    """The title without the site's name. `shared` holds its affixes, the longest first."""
    title = full_title
    for affix in shared:
        if affix[0] == "*" and title.endswith(affix[1:]):
            title = title.removesuffix(affix[1:]) or title
        elif affix[-1] == "*" and title.startswith(affix[:-1]):
            title = title.removeprefix(affix[:-1]) or title
    if title != full_title and is_home(url) and is_generic(title):
        # "Home | Tax Office": on this page the site's name is the point.
        return next((part for part in title_parts(full_title) if not is_generic(part)), title)
    return title.strip(" |·–—").removesuffix(" -") or title


def spelt_out(title: str, heading: str) -> str:
    """The heading, if the title only repeats it as a path: `Guides/lost-passport`."""
    is_a_path = " " not in title and " " in heading
    is_same = is_a_path and _squeezed(title.rpartition("/")[2]) == _squeezed(heading)
    return heading if is_same else title


@lru_cache(maxsize=10_000)
def is_generic(name: str) -> bool:
    """Such as "click here", "Untitled", "Section 5.3", a bare URL or number."""
    if _ADDRESS.fullmatch(name):
        return True
    tokens = words.tokens(name.lower())
    if len(tokens) == 1 and tokens[0].isalpha() and len(name) == 1:
        return name.islower()  # a page on C has a name
    if _LANGUAGE_NAMES.issuperset(tokens):
        return True
    return all(token in _GENERIC_WORDS or _NUMBERING.fullmatch(token) for token in tokens)


def only_repeats(text: str, name: str) -> bool:
    """Whether a link's text is this name, with nothing but the likes of "Next" around it."""
    return text == name or (name != "" and name in text and is_generic(text.replace(name, " ")))


@lru_cache(maxsize=500)
def _terms(name: str) -> list[str]:
    return words.terms(name)


def _meaning(name: str) -> set[str]:
    """The words that count, cut so that `Tables` and `table` are one."""
    return {term.removesuffix("s")[:6] for term in _terms(name) if term not in STOP_WORDS}


def _unwrapped(text: str, title: str) -> str:
    """A link's text without what its page put around the name. One that is cut short is taken
    for the title."""
    label = text.removesuffix(title) if text.endswith(title) else ""
    if title and (text.endswith(_CUT_SHORT) or label.isalpha() or DAY_AND_MONTH.fullmatch(label)):
        return title
    if reference := _CROSS_REFERENCE.fullmatch(text):
        text = reference[1]
    name = _STEP_LABEL.sub("", text).strip(_WRAPPING)
    has_lost_a_quote = name.count("“") != name.count("”")
    return (text.strip(" ,;:") if has_lost_a_quote else name) or text


def _best_link_text(links: Sequence[LinkText], title: str) -> tuple[str, bool]:
    """The good text that most pages use, else the poor one; and whether it is good."""
    links = [replace(link, text=_unwrapped(link.text, title)) for link in links if link.pages]
    uses: Counter[str] = Counter()
    for link in links:
        uses[link.text.lower()] += link.pages

    def adds_words(link: LinkText) -> bool:
        return link.text != title and not _meaning(link.text) <= _meaning(title)

    poor = ""
    for most in sorted(set(uses.values()), reverse=True):
        tied = [link for link in links if uses[link.text.lower()] == most]
        if len(tied) > 1:
            tied.sort(key=lambda link: (adds_words(link), -link.pages))
        for link in tied:
            # A text shared with other pages still names this one, if the title says the same.
            if not is_generic(link.text) and not (link.is_shared and adds_words(link)):
                return link.text, True
        # An arrow or a page's number is no name at all.
        poor = poor or next((link.text for link in tied if any(map(str.isalpha, link.text))), "")
    return poor, False


def choose_name(
    url: str, title: str, title_is_shared: bool, heading: str, links: Sequence[LinkText]
) -> str:
    """`title` is without the site's prefix or suffix. `links` has the most used first."""
    is_good = not title_is_shared and not is_generic(title)
    link, link_is_good = _best_link_text(links[:LINK_TEXTS_TRIED], title if is_good else "")
    if is_good and link_is_good:
        name = _combine(link, title)
    elif is_good or link_is_good:
        name = title if is_good else link
    else:
        address = unquote(urls.bare(url)).rstrip("/").removeprefix(urls.host(FOLDER_ROOT)) or "/"
        name = heading if not is_generic(heading) else link or heading or title or address
    return name if len(name) <= _LONGEST else f"{name[: _LONGEST - 1].rstrip()}…"


def _combine(link: str, title: str) -> str:
    if link in title:
        return title
    of_link, of_title = _meaning(link), _meaning(title)
    news = {w for w in of_link - of_title - _GENERIC_MEANINGS if not _NUMBERING.fullmatch(w)}
    is_prose = link.partition(" ")[0] in STOP_WORDS  # "the notes for the last release"
    if not news or is_prose or _squeezed(link) in _squeezed(title):
        return title
    if of_title <= of_link:
        return link if len(link) <= SHORT else title
    is_different = 2 * len(of_link & of_title) < min(len(of_link), len(of_title))
    return f"{link} + {title}" if is_different and len(link) + len(title) <= SHORT else title


def _squeezed(name: str) -> str:
    return "".join(_terms(name))


_GENERIC_MEANINGS = _meaning(" ".join(_GENERIC_WORDS))
