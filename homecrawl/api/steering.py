"""Try a line for filters.txt against the known URLs, add it, and take it back."""

from collections.abc import Iterator

from msgspec import Struct, field

from homecrawl.api.overview import open_view
from homecrawl.crawl.frontier.records import Record, State, Yield
from homecrawl.crawl.frontier.view import FrontierView
from homecrawl.errors import UsageError
from homecrawl.rules import filter_editing
from homecrawl.rules.filter_syntax import Rule
from homecrawl.rules.filters import RuleSet
from homecrawl.workspace import PathLike, Workspace

_EXAMPLES = 4


class Hits(Struct):
    """Some of the URLs that a line matches."""

    count: int = 0
    examples: list[str] = field(default_factory=list)

    def add(self, url: str) -> None:
        self.count += 1
        if len(self.examples) < _EXAMPLES:
            self.examples.append(url)


class RulePreview(Struct):
    """The known URLs that a line matches."""

    verb: str
    is_in_file: bool  # already
    cached: Hits = field(default_factory=Hits)
    content: Hits = field(default_factory=Hits)  # the cached pages that have text of their own
    queued: Hits = field(default_factory=Hits)
    skipped: Hits = field(default_factory=Hits)


def preview_rule(line: str, dir: PathLike = ".") -> RulePreview:
    workspace, rules = Workspace(dir), filter_editing.rules_of_line(line)
    if rules[0].kind in ("title", "param"):
        raise UsageError(f"the effect of a {rules[0].kind} rule cannot be counted: edit the file")
    preview = RulePreview(rules[0].verb, filter_editing.is_in_file(workspace.filters, line))
    by_state = {
        State.CACHED: preview.cached,
        State.QUEUED: preview.queued,
        State.SKIPPED: preview.skipped,
    }
    matches = RuleSet(rules).match
    with open_view(workspace) as view:
        for record in _candidates(view, rules):
            if record.state in by_state and matches(record.url):
                by_state[record.state].add(record.url)
                if record.state is State.CACHED and record.brought is Yield.CONTENT:
                    preview.content.add(record.url)
    return preview


def _candidates(view: FrontierView, rules: list[Rule]) -> Iterator[Record]:
    """A prefix concerns one host, so only its records need to be read. They lack the URLs that
    were never queued, which matter to `allow`."""
    [rule, *_] = rules
    if rule.kind != "prefix" or rule.value.startswith("/") or rule.verb == "allow":
        yield from view.records()
        return
    named = rule.value.partition("/")[0]
    for host in sorted({total.host for total in view.host_totals()}):
        if host.removeprefix("www.") == named:
            yield from view.records(host)


def add_rule(line: str, dir: PathLike = ".") -> bool:
    """Append the line to filters.txt, unless it is there. A running crawl picks it up."""
    return filter_editing.add_line(Workspace(dir).filters, line)


def remove_rule(line: str, dir: PathLike = ".") -> bool:
    """Take the line out of filters.txt, and tell whether it was there."""
    return filter_editing.remove_line(Workspace(dir).filters, line)
