"""`update`, and the ways to run it daily."""

import json
import os
import plistlib
import re
import shlex
import shutil
import subprocess
import sys
import textwrap
import time

import pytest

from homecrawl import api
from homecrawl.api import updating
from homecrawl.api.scheduling import schedule
from homecrawl.workspace import Workspace
from tests.helpers import ROOT, cli, write
from tests.server import page

DAY = 86400


def on_day(day):
    return {"clock": lambda: time.time() + day * DAY}


def is_offline(folder):
    return (folder / "site/homecrawl-manifest.js").exists()


def test_update_refreshes_each_source_and_builds_the_site_as_it_was_built(serve, tmp_path):
    sites = {name: serve({"/": page(f"old {name}")}) for name in "ab"}
    for name, site in sites.items():
        api.crawl(site.url, dir=tmp_path / "before" / name)
        site.routes["/"] = page(f"old {name} kettle")
    sources = [tmp_path / "before" / name for name in sites]
    api.build(tmp_path / "before/all", sources=sources, offline=True, jobs=1)
    home = (tmp_path / "before").rename(tmp_path / "after") / "all"
    shutil.rmtree(home / "cache", ignore_errors=True)
    assert len(api.update(home, jobs=1, full=True).crawls) == 2
    assert api.search("kettle", dir=home).total == 2 and is_offline(home)

    sites["b"].routes["/"] = page("old b teapot")
    busy = Workspace(tmp_path / "after/a").lock("crawl")
    with busy, pytest.raises(api.HomecrawlError, match="the site is built, but a refresh failed"):
        api.update(home, jobs=1, full=True)
    assert api.search("teapot", dir=home).total == 1
    api.build(home, sources=[tmp_path / "after/b"], jobs=1)
    assert len(api.update(home, jobs=1).crawls) == 1 and not is_offline(home)


def test_update_after_an_upgrade_keeps_the_offline_form_or_asks_for_the_sources(serve, tmp_path):
    api.crawl(serve({"/": page("kettle")}).url, dir=tmp_path)
    manifest = {"homecrawl": 1, "offline": True, "fields": [{"name": "crawler"}]}
    write(tmp_path / "site/homecrawl.json", json.dumps(manifest))
    with pytest.raises(api.UsageError, match="--from"):
        api.update(tmp_path)
    write(tmp_path / "site/homecrawl.json", json.dumps(manifest | {"fields": []}))
    api.update(tmp_path, jobs=1)
    assert is_offline(tmp_path)


def test_update_publishes_only_after_a_good_build(serve, tmp_path):
    site = serve({"/": page("home", "p0"), "/p0": page("tea")})
    api.crawl(site.url, dir=tmp_path)
    write(
        tmp_path / "publish.py",
        "import os; open('published', 'a').write(os.environ['HOMECRAWL_SITE'] + '|')",
    )
    write(tmp_path / "homecrawl.toml", f"""[update]\npublish = '"{sys.executable}" publish.py'""")
    site.routes["/p0"] = page("kettle")
    assert cli(tmp_path, "update", "--out", "public").returncode == 0
    assert api.search("kettle", site=tmp_path / "public").total == 1
    write(tmp_path / "filters.txt", "exclude contains /")
    assert cli(tmp_path, "update", "--out", "public").returncode == 1
    assert (tmp_path / "published").read_text(
        encoding="utf-8"
    ) == f"{(tmp_path / 'public').resolve()}|"
    assert api.search("kettle", site=tmp_path / "public").total == 1


def test_a_full_refresh_is_due_every_seven_days(serve, tmp_path):
    api.crawl(serve({"/": page("home")}).url, dir=tmp_path)
    api.crawl(dir=tmp_path, refresh=True, **on_day(6))
    assert [updating.is_full_due(tmp_path, time.time() + n * DAY) for n in (6, 7)] == [False, True]
    api.crawl(dir=tmp_path, full=True, **on_day(7))
    assert not updating.is_full_due(tmp_path, time.time() + 13 * DAY)


def test_a_run_dated_in_the_future_does_not_put_off_the_full_refresh(serve, tmp_path):
    api.crawl(serve({"/": page("home")}).url, dir=tmp_path)
    api.crawl(dir=tmp_path, full=True, **on_day(365))
    assert updating.is_full_due(tmp_path, time.time() + 8 * DAY)


def test_schedule_entries_keep_an_awkward_folder_name_as_text(tmp_path):
    folder = tmp_path.resolve() / "it's 100% $mine & more"
    line = schedule("3:05", folder, "cron").entry
    assert line.startswith("5 3 * * * ") and str(folder) in shlex.split(line.replace("\\%", "%"))
    job = plistlib.loads(schedule("03:05", folder, "launchd").entry.encode())
    assert job["ProgramArguments"][-1] == str(folder) and job["StartCalendarInterval"]["Hour"] == 3
    task = schedule("03:05", folder, "windows").entry
    assert "it''s 100% $mine" in task
    assert "-AllowStartIfOnBatteries -DontStopIfGoingOnBatteries" in task
    with pytest.raises(api.UsageError):
        schedule("25:00")


@pytest.mark.skipif(os.name == "nt" or not shutil.which("git"), reason="it needs bash and git")
@pytest.mark.parametrize(("quiet_days", "commits"), [(40, 1), (50, 2)])
def test_the_github_workflow_commits_before_its_schedule_would_stop(tmp_path, quiet_days, commits):
    manual = (ROOT / "docs/publishing.md").read_text(encoding="utf-8")
    step = textwrap.dedent(re.search(r"- run: \|\n(.*?)^```", manual, re.S | re.M)[1])
    script = f"""git init -q --bare origin; git clone -q origin work; cd work
        GIT_COMMITTER_DATE={int(time.time()) - quiet_days * DAY} git -c user.name=a \\
            -c user.email=a@a.example commit -q --allow-empty -m first
        git push -qu origin HEAD
        {step}
        git -C ../origin rev-list --count --all"""
    done = subprocess.run(["bash", "-ec", script], cwd=tmp_path, capture_output=True, check=True)
    assert int(done.stdout.split()[-1]) == commits
