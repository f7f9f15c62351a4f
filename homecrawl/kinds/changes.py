"""What it means that pages have changed: news about each page, or an accident to their host."""

import re
from array import array
from collections import Counter
from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from msgspec import Struct

from homecrawl.extract.page import Page
from homecrawl.kinds import volatile
from homecrawl.kinds.host_profile import HostProfile
from homecrawl.kinds.outline import Outline, Role, lines_and_roles, outline
from homecrawl.kinds.verdict import PageKind, Verdict, judge
from homecrawl.kinds.volatile import line_hash

_WORD = re.compile(r"\w+")
_LONGEST_VALUE = 20  # characters
_MOST_NEW_LINES = 40
_LOST_SHARE = 0.7  # of a page's own text
_SHRUNK_TO, _SHORTEST_SHRUNK = 1 / 3, 80
_FEWEST_ALIKE = 3
_ALIKE_SHARE = 0.4  # of an answer's new text
_NEARLY_ALL, _FEWEST_WITH_A_COUNTER = 0.9, 5
_NO_TEXT = -1  # in place of a line's hash


class Change(StrEnum):
    """What a new answer means for the cached copy."""

    SAME = "same"  # only counters, clocks or markup differ
    CHANGED = "changed"
    REWRITTEN = "rewritten"  # other text of a like length has taken the place of its own
    LOST_MOST = "lost most of its text"
    NOT_FOUND = "not found"
    OBSTACLE = "obstacle"


class ChangeVerdict(NamedTuple):
    """A Change, and why."""

    change: Change
    evidence: str = ""


class Difference(Struct, array_like=True):
    """How a new answer differs from the cached copy. Sizes are in characters of main text."""

    old: Outline
    new: Outline
    gone_size: int  # of the old text whose words are not in the new lines
    carried_size: int  # of the changed lines' text that is still there
    new_lines: list[tuple[int, int]]  # each one's hash without figures and echoes, and its size
    new_size: int
    new_title: int | None  # likewise; None if the title is as it was
    keeps_a_link: bool
    differs_in_words: bool  # or in its links, fields or title
    changed_figures: list[int]  # the hashes, without figures, of lines that differ only in those
    are_figures_marginal: bool  # those are the first or last lines of a page with other text


def compare(old: Page, new: Page) -> Difference:
    old_lines, new_lines = (dict(zip(*lines_and_roles(page), strict=True)) for page in (old, new))
    gone = {line: role for line, role in old_lines.items() if line not in new_lines}
    came = {line: role for line, role in new_lines.items() if line not in old_lines}
    shape = {line: volatile.without_figures(line) for line in (*gone, *came)}
    old_shapes, new_shapes = {shape[line] for line in gone}, {shape[line] for line in came}
    new_words = set(_WORD.findall("\n".join(came).lower()))
    gone_size = sum(
        _size_without(line, new_words)
        for line, role in gone.items()
        if role != Role.SECONDARY and shape[line] not in new_shapes
    )
    main = [line for line, role in came.items() if role != Role.SECONDARY]
    figures = [line for line in main if shape[line] in old_shapes and not volatile.is_counter(line)]
    echoes, in_order = volatile.echoes(new.url), list(new_lines)

    def notice_hash(line: str) -> int:
        return line_hash(volatile.without_figures(volatile.without_echoes(line, echoes)))

    old_links, new_links = ({link.url for link in page.links} for page in (old, new))
    return Difference(
        outline(old),
        outline(new),
        gone_size,
        sum(len(line) for line, role in gone.items() if role != Role.SECONDARY) - gone_size,
        [(notice_hash(line), len(line)) for line in main[:_MOST_NEW_LINES]],
        sum(map(len, main)),
        notice_hash(f"<title>{new.title}") if new.title != old.title else None,
        not old_links.isdisjoint(new_links),
        old_shapes != new_shapes or old_links != new_links or _facts(old) != _facts(new),
        [line_hash(shape[line]) for line in figures[:_MOST_NEW_LINES]],
        set(figures) <= {*in_order[:1], *in_order[-1:]} and len(in_order) > len(came) + 1,
    )


def _facts(page: Page) -> tuple[object, ...]:
    return page.title, page.fields, page.noindex, page.canonical, page.redirect


def _size_without(line: str, words: set[str]) -> int:
    its_words = _WORD.findall(line.lower())
    return len(line) * sum(word not in words for word in its_words) // max(len(its_words), 1)


def judge_changes(
    differences: Sequence[Difference], checked: int, host: HostProfile
) -> list[ChangeVerdict]:
    """Judge together the pages of one host that changed in a refresh, of `checked` that it asked
    for. `host` is learnt from the cached copies, and not from the new answers."""
    is_lost = [_has_lost_its_text(difference, host) for difference in differences]
    lost = [difference for difference, flag in zip(differences, is_lost, strict=True) if flag]
    shared = Counter(value for difference in lost for value in _notice_hashes(difference))
    fewest = 2 if 2 * len(lost) > checked else _FEWEST_ALIKE
    figures = Counter(line for d in differences for line in set(d.changed_figures))
    everywhere = max(_NEARLY_ALL * checked, _FEWEST_WITH_A_COUNTER)
    counters = {line for line, count in figures.items() if count >= everywhere}
    # Copies that were all one page had been fetched during an outage, which is now over.
    were_alike = Counter(d.old.steady_hash for d in lost if d.old.steady_hash)

    def judge_loss(difference: Difference) -> ChangeVerdict:
        if were_alike[difference.old.steady_hash] >= _FEWEST_ALIKE:
            # Their lines stood on many pages, but were no template.
            return _judge_loss(difference, host, alike=0, had_template=False)
        had_template = any(line.hash in host.repeated_lines for line in difference.old.lines())
        return _judge_loss(difference, host, _count_alike(difference, shared, fewest), had_template)

    return [
        judge_loss(difference) if flag else _judge_edit(difference, counters)
        for difference, flag in zip(differences, is_lost, strict=True)
    ]


def _kept_size(difference: Difference, host: HostProfile) -> int:
    """Of the page's own text that is still there. An error page may well keep its name."""
    still_there = set(array("I", difference.new.hashes))
    return min(difference.old.middle_size, difference.new.middle_size) + sum(
        line.size
        for line in difference.old.lines()
        if line.role in (Role.TEXT, Role.LINK)
        and line.hash in still_there
        and line.hash not in host.repeated_lines
    )


def _has_lost_its_text(difference: Difference, host: HostProfile) -> bool:
    gone, new_size = difference.gone_size, difference.new_size
    if not gone or judge(difference.old, host).kind not in (PageKind.CONTENT, PageKind.LISTING):
        return False
    if judge(difference.new, host).kind not in (PageKind.CONTENT, PageKind.LISTING):
        return True
    is_framed = not set(array("I", difference.old.hashes)).isdisjoint(
        array("I", difference.new.hashes)
    )
    if is_framed and 0 < new_size <= _LONGEST_VALUE and gone <= _LONGEST_VALUE:
        return False  # "open" has become "closed"
    return gone >= _LOST_SHARE * (gone + _kept_size(difference, host) + difference.carried_size)


def _notice_hashes(difference: Difference) -> set[int]:
    """What it would have in common with other copies of one notice."""
    if not difference.new_size:
        return {_NO_TEXT}
    lines = {value for value, _ in difference.new_lines}
    return lines if difference.new_title is None else lines | {difference.new_title}


def _count_alike(difference: Difference, shared: Counter[int], fewest: int) -> int:
    """How many pages have turned into the same notice as this one; 0 if that is too few."""
    if not difference.new_size:
        return shared[_NO_TEXT] if shared[_NO_TEXT] >= fewest else 0
    common = [
        (shared[value], size) for value, size in difference.new_lines if shared[value] >= fewest
    ]
    title = difference.new_title
    by_title = shared[title] if title is not None and shared[title] >= fewest else 0
    is_mostly_common = sum(size for _, size in common) >= _ALIKE_SHARE * difference.new_size
    is_another_site = title is not None and not difference.keeps_a_link
    by_lines = max(common)[0] if common and (is_mostly_common or is_another_site) else 0
    return max(by_title, by_lines)


def _judge_loss(
    difference: Difference, host: HostProfile, alike: int, had_template: bool
) -> ChangeVerdict:
    verdict = judge(difference.new, host)
    if verdict.kind is PageKind.OBSTACLE:
        return ChangeVerdict(Change.OBSTACLE, verdict.evidence)
    if verdict.kind is PageKind.NOT_FOUND and not _is_catch_all(verdict, alike):
        return ChangeVerdict(Change.NOT_FOUND, verdict.evidence)
    if alike:
        return ChangeVerdict(Change.OBSTACLE, f"{alike:,} pages turned into one and the same page")
    if verdict.kind is PageKind.EMPTY:
        return ChangeVerdict(Change.LOST_MOST, verdict.evidence)
    left = difference.new_size + _kept_size(difference, host)
    if not left or (
        difference.gone_size >= _SHORTEST_SHRUNK and left < _SHRUNK_TO * difference.gone_size
    ):
        return ChangeVerdict(Change.LOST_MOST, f"{difference.gone_size:,} characters are gone")
    has_template = any(line.hash in host.repeated_lines for line in difference.new.lines())
    if had_template and not has_template and not difference.keeps_a_link:
        return ChangeVerdict(
            Change.LOST_MOST, "its text, its links and its site's template are gone"
        )
    return ChangeVerdict(Change.REWRITTEN)


def _is_catch_all(verdict: Verdict, alike: int) -> bool:
    """A host that is down gives a made-up address the same notice as all its pages."""
    return alike > 0 and verdict.topic is None


def _judge_edit(difference: Difference, counters: set[int]) -> ChangeVerdict:
    figures = set(difference.changed_figures)
    is_counter = difference.are_figures_marginal and figures <= counters
    if difference.differs_in_words or (figures and not is_counter):
        return ChangeVerdict(Change.CHANGED)
    return ChangeVerdict(Change.SAME)
