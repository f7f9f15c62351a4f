"""On a large host, `update` asks only for what is due."""

import pytest

from benchmarks.month import HOME, NewsSite
from homecrawl import api
from homecrawl.crawl.refreshing import due
from tests.helpers import cached

STORIES = 280


@pytest.fixture
def large(monkeypatch):
    """A host is large from a hundred pages on."""
    monkeypatch.setattr(due, "_LONGEST_FULL_PASS", 5)


def crawled(folder, has_sitemap):
    site = NewsSite(STORIES, has_sitemap)
    site.update(folder)
    return site


def next_day(site, folder, changes=10):
    """Returns the number of requests."""
    site.pass_a_day(changes)
    site.requests = 0
    site.update(folder)
    return site.requests


def test_a_small_host_is_asked_for_everything(tmp_path):
    assert next_day(crawled(tmp_path, True), tmp_path) > STORIES


@pytest.mark.parametrize(("has_sitemap", "days", "longest"), [(True, 2, 1), (False, 8, 7)])
def test_changes_are_seen_in_time_with_few_requests(tmp_path, large, has_sitemap, days, longest):
    site = crawled(tmp_path, has_sitemap)
    assert max(next_day(site, tmp_path) for _ in range(days)) < STORIES / 2
    assert [site.longest_delay(what) for what in ("new", "removal")] == [1, 1]
    assert 1 <= site.longest_delay("edit") <= longest
    site.requests = 0
    api.crawl(dir=tmp_path, fetcher=site, delay=0, clock=site.clock, refresh=True)
    assert site.requests > STORIES and not site.update(tmp_path).run.changed and not site.unseen


def test_dates_that_lie_are_not_believed_for_long(tmp_path, large):
    site = crawled(tmp_path, True)
    site.dates_lie = True
    assert next_day(site, tmp_path) > STORIES > 2 * next_day(site, tmp_path)


def test_validators_that_lie_are_found_out(tmp_path, large):
    site = NewsSite(STORIES, has_sitemap=False)
    site.validators_lie = True
    site.update(tmp_path)
    next_day(site, tmp_path, changes=200)
    for _ in range(2):
        next_day(site, tmp_path, changes=0)
    assert not site.unseen


@pytest.mark.parametrize(("share", "are_removed"), [(0.3, True), (1, False)])
def test_the_check_on_mass_removal_counts_the_whole_host(tmp_path, large, share, are_removed):
    site = crawled(tmp_path, True)
    for story in range(1, int(share * STORIES)):
        del site.edited[story]
    next_day(site, tmp_path, changes=0)
    assert (f"{HOME}story/1" not in cached(tmp_path)) == are_removed
