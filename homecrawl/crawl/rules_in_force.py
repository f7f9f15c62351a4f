"""The rules that a running crawl goes by. Every part of it reads them here."""

from collections.abc import Callable

from homecrawl.corpus.parsed.parsing import Reading
from homecrawl.rules.admission import Admission
from homecrawl.rules.filter_watcher import FilterWatcher
from homecrawl.rules.secrets import for_log
from homecrawl.storage.cache import Entry
from homecrawl.storage.database import signature
from homecrawl.workspace import Workspace


class RulesInForce:
    """They change when filters.txt is saved, and when a start URL's answer moves the scope."""

    def __init__(
        self, workspace: Workspace, admission: Admission, say: Callable[[str], None]
    ) -> None:
        self.settings, self.cache = admission.settings, admission.cache
        self.settings_signature = settings_signature(admission)
        self.admission, self.reading = admission, Reading.under(admission)
        self.version = 0  # counts the changes
        self._say = say
        self._watcher = FilterWatcher(workspace.filters, admission.filters, say)

    def check_filters(self) -> None:
        if filters := self._watcher.poll():
            self.admission = self.admission.renewed(filters)
            self.reading = Reading.under(self.admission)
            self.version += 1
            self._say("filters.txt changed: the new rules are in force.")

    def learn_start(self, entry: Entry) -> None:
        """A start URL's first answer can move the scope: it redirects, or it is a sitemap."""
        if self.admission.learn(entry):
            self.version += 1
            if entry.first_location:
                start, target = for_log(entry.url), for_log(entry.first_location)
                self._say(f"{start} redirects to {target}: going on there.")


def reach_signatures(admission: Admission) -> list[str]:
    """What depths, hops and link spellings rest on. Adding to it keeps them right; anything
    else means working them out again from the cached pages."""
    found = [signature(site) for site in admission.sites]
    found += [f"drop {name}" for name in admission.filters.dropped_params]
    if admission.widest.hops:
        found.append(f"outside links {admission.settings.limits.outside_links_per_page}")
        found += [f"follow {rule.value}" for rule in admission.filters.follow.rules]
    return sorted(found)


def rules_signature(admission: Admission) -> str:
    scopes, allowed = list(admission.scopes.values()), admission.settings.crawl.allow_private
    return signature(admission.filters.text, admission.sites, scopes, *allowed)


def settings_signature(admission: Admission) -> str:
    """Changes when a page that was turned down might now be taken. It holds no secret."""
    settings = admission.settings
    rendered = [rule.match for rule in settings.pages if rule.render]
    logins = {
        name: (bool(host.username), list(host.headers)) for name, host in settings.hosts.items()
    }
    return signature(settings.limits, settings.crawl.documents, rendered, logins)
