"""What kind of page an answer is, with the evidence. docs/page-kinds.md describes the rules."""

from collections.abc import Callable
from enum import StrEnum
from typing import NamedTuple

from msgspec.structs import replace

from homecrawl.extract.page import Feature
from homecrawl.kinds.entries import ListEntry
from homecrawl.kinds.host_profile import HostProfile, is_picture_page
from homecrawl.kinds.outline import Outline, Role
from homecrawl.kinds.wording import Topic


class PageKind(StrEnum):
    """The value is the wording in reports."""

    CONTENT = "content"  # it has text of its own
    LISTING = "listing"  # its text is titles and excerpts of the pages that it links to
    EMPTY = "empty"  # it has nothing of its own
    NOT_FOUND = "not found"  # it answers 200, and says that there is no such page
    OBSTACLE = "obstacle"  # a bot check, a login wall, or an error, suspension or parking notice


class Verdict(NamedTuple):
    """A page's kind, and why."""

    kind: PageKind
    evidence: str = ""
    topic: Topic | None = None  # of an obstacle, where its wording or markup shows it
    is_archive: bool = False  # a listing of excerpts, and not a table of contents or a hub

    def __str__(self) -> str:
        return f"{self.kind}: {self.evidence}" if self.evidence else self.kind


CONTENT = Verdict(PageKind.CONTENT)
SCRIPT_SHELL = Verdict(PageKind.EMPTY, "it has scripts, and no text without them")

# The most characters of its own text that a page can have, and still be only a notice.
_UNDER_A_HEADING, _AROUND_A_SENTENCE, _ON_A_PARKING_PAGE, _ON_A_BLANK_PAGE = 500, 250, 1500, 120
_SHORTEST_NOTICE = 6  # letters
_LONGEST_TEASER = 600
_LISTED_SHARE = 0.6  # of a listing's own text
_FEWEST_BARE_LINKS = 3
_KIND_OF_TOPIC = {Topic.NOT_FOUND: PageKind.NOT_FOUND, Topic.NOTHING_HERE: PageKind.EMPTY}


class Loan(NamedTuple):
    """What one entry of a listing has from the page that it leads to."""

    size: int  # in characters
    is_excerpt: bool


def apparent_loan(entry: ListEntry) -> Loan:
    """As far as the listing alone shows."""
    is_excerpt = entry.looks_like_teaser and 0 < entry.text_size <= _LONGEST_TEASER
    return Loan(entry.name_size + (entry.text_size if is_excerpt else 0), is_excerpt)


def confirmed_loan(entry: ListEntry, names: list[int], openings: list[int]) -> Loan:
    """Given the names and the openings of the page that the entry leads to. A short text under
    that page's name is about it, even where it was written for the listing."""
    is_named, is_short = entry.name in names, not _is_a_whole_article(entry)
    is_excerpt = (is_named or is_short) and any(start in openings for start in entry.openings)
    is_about_it = is_excerpt or (is_named and is_short)
    return Loan(entry.name_size + (entry.text_size if is_about_it else 0), is_excerpt)


def judge(
    page: Outline,
    host: HostProfile = HostProfile(),  # noqa: B008 (it is immutable)
    loan: Callable[[ListEntry], Loan] = apparent_loan,
) -> Verdict:
    """With less known of the host and of the linked pages, the verdict is provisional."""
    is_long = not page.steady_hash
    if is_long and not (page.entries or page.notice or host.made_up_answer):
        return CONTENT
    if any(entry.line in host.repeated_lines for entry in page.entries):  # an unmarked menu
        entries = [entry for entry in page.entries if entry.line not in host.repeated_lines]
        page = replace(page, entries=entries)
    text_size = page.middle_size + sum(page.own_lines(Role.TEXT, host.repeated_lines).sizes)
    return (
        _by_wording(page, text_size)
        or _by_markup(page, text_size)
        or _like_a_made_up_address(page, host)
        or _as_empty(page, host, text_size)
        or _as_listing(page, host, text_size, loan)
        or CONTENT
    )


def _by_wording(page: Outline, text_size: int) -> Verdict | None:
    if (notice := page.notice) is None or page.has_download:
        return None
    if notice.topic is Topic.PARKING:
        most = _ON_A_PARKING_PAGE if notice.is_heading else _UNDER_A_HEADING
    elif notice.topic is Topic.NOTHING_HERE:
        most = 0 if page.is_home or page.entries else _ON_A_BLANK_PAGE
    else:
        most = _UNDER_A_HEADING if notice.is_heading else _AROUND_A_SENTENCE
    if text_size > most:
        return None
    kind = _KIND_OF_TOPIC.get(notice.topic, PageKind.OBSTACLE)
    return Verdict(kind, f'it says "{notice.text}", and little else', notice.topic)


def _by_markup(page: Outline, text_size: int) -> Verdict | None:
    if text_size > _AROUND_A_SENTENCE or page.entries:
        return None
    if Feature.BOT_CHECK in page.features:
        return Verdict(PageKind.OBSTACLE, "it loads a bot check", Topic.BOT_CHECK)
    if (
        Feature.PASSWORD_FIELD in page.features
        and text_size <= _ON_A_BLANK_PAGE
        and not page.is_home
    ):
        return Verdict(PageKind.OBSTACLE, "it asks for a password, and little else", Topic.LOGIN)
    return None


def _like_a_made_up_address(page: Outline, host: HostProfile) -> Verdict | None:
    """Some hosts answer every unknown address with their home page, which is no less a page."""
    made_up = host.made_up_answer
    if made_up is None or page.is_home or page.middle_size != made_up.middle_size:
        return None
    if page.steady_hash and made_up.steady_hash:
        is_a_notice = made_up.steady_letters >= _SHORTEST_NOTICE
        is_same = is_a_notice and page.steady_hash == made_up.steady_hash
    else:
        is_same = page.hashes == made_up.hashes
    if is_same and not page.has_download:
        return Verdict(PageKind.NOT_FOUND, "its host gives the same answer for a made-up address")
    return None


def _as_empty(page: Outline, host: HostProfile, text_size: int) -> Verdict | None:
    if page.has_download or Feature.EMBEDDED_MEDIA in page.features:
        return None
    is_blank_date = page.undated_hash in host.blank_dates and text_size <= _ON_A_BLANK_PAGE
    if is_blank_date and not any(entry.looks_like_teaser for entry in page.entries):
        return Verdict(PageKind.EMPTY, "only its date tells it from others of a calendar")
    is_one_of_many = host.has_picture_pages and is_picture_page(page)
    is_a_file = page.is_named_like_a_file and Feature.SINGLE_IMAGE in page.features
    if is_one_of_many or (is_a_file and not text_size):
        return Verdict(PageKind.EMPTY, "it is a page for one image, without a caption")
    if Feature.SCRIPT in page.features and text_size == page.middle_size:
        own = [line for line in page.lines() if line.hash not in host.repeated_lines]
        if all(line.role == Role.SECONDARY for line in (page.lines() if page.is_home else own)):
            return None if own else SCRIPT_SHELL
    if page.is_blank:
        return Verdict(PageKind.EMPTY, "it has no text")
    return None


def _as_listing(
    page: Outline, host: HostProfile, text_size: int, loan: Callable[[ListEntry], Loan]
) -> Verdict | None:
    size = text_size + sum(page.own_lines(Role.LINK, host.repeated_lines).sizes)
    listed = sum([entry.name_size + entry.text_size for entry in page.entries])
    if page.entries_scale * listed < _LISTED_SHARE * size:
        return None  # whatever the linked pages show
    loans = [(entry, loan(entry)) for entry in page.entries]
    teasers = [entry for entry, its_loan in loans if its_loan.size > entry.name_size]
    quoted = [entry for entry, its_loan in loans if its_loan.is_excerpt]
    if len(quoted) == 1 and _is_a_whole_article(quoted[0]) and not quoted[0].looks_like_teaser:
        return None  # an article under a link to its category, whose archive starts with its text
    # One link above a short text is as likely to be its author or its category.
    has_teasers = len(teasers) > 1 or any(entry.looks_like_teaser for entry in teasers)
    sizes = (its.size if has_teasers or quoted else entry.name_size for entry, its in loans)
    borrowed = page.entries_scale * sum(sizes)
    is_a_list = has_teasers or len(loans) >= _FEWEST_BARE_LINKS
    is_all_links = not (teasers or page.has_download) and borrowed >= size > 0
    if not (is_all_links or (is_a_list and borrowed >= _LISTED_SHARE * size)):
        return None
    excerpts = sum(
        its_loan.size
        for entry, its_loan in loans
        if its_loan.is_excerpt and (entry.looks_like_teaser or _is_a_whole_article(entry))
    )
    is_archive = 2 * page.entries_scale * excerpts > borrowed
    what = "titles and excerpts of other pages" if is_archive else "links to other pages"
    evidence = f"{min(1, borrowed / max(size, 1)):.0%} of its text is {what}"
    return Verdict(PageKind.LISTING, evidence, is_archive=is_archive)


def _is_a_whole_article(entry: ListEntry) -> bool:
    return entry.text_size > _LONGEST_TEASER
