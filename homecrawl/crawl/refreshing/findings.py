"""What each held answer of a host means for its cached copy, judged together with the others."""

from collections import Counter
from collections.abc import Callable, Sequence
from enum import Enum, auto
from typing import NamedTuple

from homecrawl.crawl import answers
from homecrawl.kinds.changes import Change, ChangeVerdict, Difference
from homecrawl.reasons import Reason, Refusal
from homecrawl.storage.cache import Entry

_MANY_PAGES, _NEARLY_ALL = 20, 0.9
_FEWEST_FOR_A_LOGIN = 3
_OUR_OWN_LIMITS = (Reason.TOO_LARGE, Reason.DOCUMENTS_OFF, Reason.RENDER_FAILED)


class When(Enum):
    """When an answer takes the cached copy's place. --accept-removals makes each of these NOW."""

    NOW = auto()
    WITH_ITS_HOST = auto()  # once the refresh has been through the host
    ON_A_LATER_DAY = auto()  # if a refresh then finds the same
    NEVER = auto()


class Answered(NamedTuple):
    """A held answer, and what comparing it with the cached copy has shown."""

    entry: Entry
    verdict: ChangeVerdict = ChangeVerdict(Change.CHANGED)
    has_left_index: bool = False
    unreadable: Refusal | None = None
    has_grown: bool = False


class Finding(NamedTuple):
    """What to do with one answer."""

    when: When
    refusal: Refusal | None = None  # what is wrong with it; None for a page that has changed
    is_removal: bool = False


def is_mass(vanished: int, checked: int) -> bool:
    return vanished > _MANY_PAGES and vanished * 2 > checked


def with_same_notices(
    differences: Sequence[Difference], verdicts: Sequence[ChangeVerdict]
) -> list[ChangeVerdict]:
    """A notice that is an obstacle on some pages is one also on those that had little to lose.
    Taken there, it would pass for their content."""
    texts = [frozenset(line for line, _ in difference.new_lines) for difference in differences]
    pairs = list(zip(texts, verdicts, strict=True))
    notices = {text: found for text, found in pairs if text and found.change is Change.OBSTACLE}
    return [notices.get(text, found) for text, found in pairs]


def judge_answers(
    found: Sequence[Answered], checked: int, is_sign_in: Callable[[str], bool], has_login: bool
) -> list[Finding]:
    """`checked` is how many cached pages of the host the refresh has asked for."""
    findings = [_alone(answer) for answer in found]
    _find_closed_host(found, findings, checked, has_login)
    _find_diversions(found, findings, checked, is_sign_in)
    removals = [n for n, f in enumerate(findings) if f.is_removal and f.when is When.WITH_ITS_HOST]
    if is_mass(len(removals), checked):
        for n in removals:
            findings[n] = findings[n]._replace(when=When.ON_A_LATER_DAY)
    return findings


def _alone(answer: Answered) -> Finding:
    entry, (change, evidence) = answer.entry, answer.verdict
    if entry.location:
        return Finding(When.WITH_ITS_HOST, Refusal(Reason.REDIRECT, entry.location), True)
    if refusal := entry.refusal:
        if refusal in answers.GONE or refusal.reason is Reason.ROBOTS_TXT:
            return Finding(When.WITH_ITS_HOST, refusal, True)
        is_no_evidence = refusal.reason in (Reason.BOT_CHECK, *_OUR_OWN_LIMITS)
        return Finding(When.NEVER if is_no_evidence else When.ON_A_LATER_DAY, refusal, True)
    if answer.unreadable:
        return Finding(When.NEVER, answer.unreadable)
    if change is Change.OBSTACLE:
        return Finding(When.NEVER, Refusal(Reason.OBSTACLE, evidence))
    if change is Change.NOT_FOUND:
        return Finding(When.WITH_ITS_HOST, Refusal(Reason.NOT_FOUND, evidence), True)
    if answer.has_left_index:
        return Finding(When.WITH_ITS_HOST, Refusal(Reason.NOINDEX), True)
    if change is Change.LOST_MOST:
        return Finding(When.ON_A_LATER_DAY, Refusal(Reason.LOST_TEXT, evidence))
    # New text may yet prove to be a notice that the host's other pages show too.
    return Finding(When.WITH_ITS_HOST if change is Change.REWRITTEN else When.NOW)


def _obstacle(finding: Finding, evidence: str) -> Finding:
    return finding._replace(when=When.NEVER, refusal=Refusal(Reason.OBSTACLE, evidence))


def _find_closed_host(
    found: Sequence[Answered], findings: list[Finding], checked: int, has_login: bool
) -> None:
    """One page that is refused may have been withdrawn. Most of a host is shut to us."""
    refused = [n for n, f in enumerate(findings) if f.when is When.ON_A_LATER_DAY and f.is_removal]
    for n in refused:
        refusal = found[n].entry.refusal
        is_denied = refusal == answers.FORBIDDEN and len(refused) >= _FEWEST_FOR_A_LOGIN
        if has_login and (refusal == answers.UNAUTHORIZED or is_denied):
            findings[n] = _obstacle(findings[n], f"{refusal}, so the login no longer works")
        elif len(refused) > max(1, checked / 2):
            findings[n] = _obstacle(findings[n], f"{refusal}, like most pages of its host")


def _find_diversions(
    found: Sequence[Answered],
    findings: list[Finding],
    checked: int,
    is_sign_in: Callable[[str], bool],
) -> None:
    """Many retired pages may well lead to one page, but not nearly all, nor to an obstacle."""
    places = {
        n: a.entry.location.partition("?")[0] for n, a in enumerate(found) if a.entry.location
    }
    counts = Counter(places.values())
    for n, place in places.items():
        count, target = counts[place], found[n].entry.location
        is_own_script = place == found[n].entry.url.partition("?")[0]  # ?id=1 leads to ?page=1
        if count > 1 and count >= _NEARLY_ALL * (checked - 1) and not is_own_script:
            findings[n] = _obstacle(
                findings[n], f"{count:,} pages redirect to one and the same page"
            )
        elif is_sign_in(target):
            findings[n] = _obstacle(findings[n], f"it redirects to {place}, which bars the way")
