"""Match URLs against the rules of filters.txt, quickly however many there are."""

from collections.abc import Iterable
from pathlib import Path
from urllib.parse import unquote

from homecrawl import files, urls
from homecrawl.rules.filter_syntax import VERBS, Rule, comparable_title, parse_rules
from homecrawl.timed_patterns import TimedPatterns

_ENDING_LENGTH = 4  # `contains` values are looked up by this many of their last characters


class RuleSet:
    """The rules of one verb, each kind in a table that is looked up and not walked."""

    def __init__(self, rules: Iterable[Rule]) -> None:
        self.rules = list(rules)
        self._tables: dict[str, dict[str, Rule]] = {}
        for rule in reversed(self.rules):
            kind = "domain" if rule.kind == "tld" else rule.kind
            self._tables.setdefault(kind, {})[rule.value] = rule
        self._lengths = {kind: sorted(set(map(len, table))) for kind, table in self._tables.items()}
        self._regex_rules = [rule for rule in self.rules if rule.kind == "regex"]
        self._regexes = TimedPatterns([(rule.value, str(rule)) for rule in self._regex_rules])
        self._by_ending: dict[str, list[str]] = {}
        for value in self._tables.get("contains", ()):
            self._by_ending.setdefault(value[-_ENDING_LENGTH:], []).append(value)

    def match(self, url: str) -> Rule | None:
        if not self.rules:
            return None
        text = unquote(url).lower()
        for kind, table in self._tables.items():
            for candidate in self._candidates(kind, url, text):
                if candidate in table:
                    return table[candidate]
        number = self._regexes.first_in(url)
        return None if number is None else self._regex_rules[number]

    def _candidates(self, kind: str, url: str, text: str) -> Iterable[str]:
        """The values that a rule of this kind would need, to match the URL."""
        lengths = self._lengths[kind]
        match kind:
            case "domain":
                return urls.parent_domains(urls.hostname(url))
            case "ext":
                return urls.parent_domains(unquote(urls.path(url)).lower().rpartition("/")[2])[1:]
            case "prefix":
                bare = urls.bare(text)
                return [start[:n] for start in (bare, bare[bare.find("/") :]) for n in lengths]
            case "suffix":
                return [text[-n:] for n in lengths]
            case "contains":
                endings: Iterable[str] = self._by_ending
                if len(self._by_ending) > len(text):
                    sizes = {min(n, _ENDING_LENGTH) for n in lengths}
                    endings = [text[i : i + n] for n in sizes for i in range(len(text))]
                return (v for end in endings for v in self._by_ending.get(end, ()) if v in text)
        return ()


class Filters:
    """The rules of one filters.txt, by verb."""

    def __init__(self, text: str = "") -> None:
        self.text = text
        rules = list(parse_rules(text))
        for_urls = [rule for rule in rules if rule.kind != "title"]
        by_verb = {verb: RuleSet(r for r in for_urls if r.verb == verb) for verb in VERBS}
        self.keep = by_verb["keep"]
        self.hidden_titles = [rule for rule in rules if rule.kind == "title"]
        self.exclude, self.include = by_verb["exclude"], by_verb["include"]
        self.hide, self.allow, self.follow = by_verb["hide"], by_verb["allow"], by_verb["follow"]
        self.dropped_params = frozenset(rule.value for rule in by_verb["drop"].rules)
        # An include prefix concerns its own host only. "" stands for every host.
        self._includes_for: dict[str, Rule] = {}
        for rule in self.include.rules:
            host = rule.value.partition("/")[0] if rule.kind == "prefix" else ""
            self._includes_for.setdefault(host, rule)

    @classmethod
    def read(cls, path: Path) -> Filters:
        return cls(files.read_text(path))

    def hiding_title(self, title: str) -> Rule | None:
        """The first `hide title` rule whose text stands in the title."""
        if not self.hidden_titles:
            return None
        title = comparable_title(title)
        return next((rule for rule in self.hidden_titles if rule.value in title), None)

    def unmet_include(self, url: str) -> Rule | None:
        """An include rule that concerns the URL, if it matches none of them."""
        if not self._includes_for:
            return None
        host = urls.bare_host(url)
        rule = self._includes_for.get(host) or self._includes_for.get("")
        return rule if rule and not self.include.match(url) else None
