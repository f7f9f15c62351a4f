"""Each recipe of docs/recipes.md, with its real generator. `.ci/external` runs this."""

import os
import re
import shlex
import subprocess

import pytest
from playwright.sync_api import expect

from tests.helpers import ROOT, cli, write
from tests.web.hosts import static_host

TEXT = "The ferry leaves the harbour hourly, and fares are paid on board."
HUGO_PAGE = """<!doctype html><html lang=en><title>{{ .Title }}</title>
    <header>{{ partial "search.html" . }}</header><main><h1>{{ .Title }}</h1>{{ .Content }}</main>"""
SITES = {  # the sources, the folder that they are built into, and the header
    "MkDocs Material": (
        {
            "docs/index.md": "# Welcome\nStart here.",
            "docs/travel.md": f"# Travel\n## Ferry fares\n{TEXT}",
        },
        "site",
        ".md-header",
    ),
    "Sphinx": (
        {
            "index.rst": "Welcome\n=======\n\nStart here.\n\n.. toctree::\n\n   guide/travel",
            "guide/travel.rst": f"Travel\n======\n\nFerry fares\n-----------\n\n{TEXT}",
        },
        "_build",
        ".related",
    ),
    "Hugo": (
        {
            "config.toml": 'baseURL = "https://harbour.example/repo/"\ntitle = "Welcome"',
            "content/travel.md": f"---\ntitle: Travel\n---\n## Ferry fares\n{TEXT}",
            "layouts/_default/single.html": HUGO_PAGE,
            "layouts/_default/list.html": HUGO_PAGE,
        },
        "public",
        "header",
    ),
}


def follow(recipe, folder):
    manual = (ROOT / "docs/recipes.md").read_text(encoding="utf-8")
    section = manual.split(f"\n## {recipe}")[1].split("\n## ")[0]
    for name, text in re.findall(r"^(\S+):\n\n```.*\n((?s:.*?))^```", section, re.M):
        write(folder / name, text)
    for line in re.search(r"```sh\n(.*?)```", section, re.S)[1].splitlines():
        program, *arguments = shlex.split(line)
        if program == "homecrawl":
            assert cli(folder, *arguments).returncode == 0
        else:
            subprocess.run([program, *arguments], cwd=folder, check=True)


@pytest.mark.parametrize("recipe", SITES)
def test_the_dialog_works_in_the_real_header(tab, serve, tmp_path, recipe):
    sources, built, header = SITES[recipe]
    for name, text in sources.items():
        write(tmp_path / name, text)
    follow(recipe, tmp_path)
    site = serve(fallback=static_host(tmp_path / built, csp=False))
    tab.route(lambda url: not url.startswith(site.url), lambda route: route.abort())  # web fonts
    tab.goto(f"{site.url}/repo/")
    header = tab.locator(header).first
    before = header.bounding_box()
    header.get_by_role("button", name="Search").click()
    tab.get_by_role("searchbox").press_sequentially("ferry fares")  # f and s are a theme's keys
    first = tab.locator("#results a").first
    expect(first).to_contain_text("Travel")
    assert header.bounding_box() == before and before["height"] < 60
    if folder := os.environ.get("HOMECRAWL_SCREENSHOTS"):
        tab.screenshot(path=f"{folder}/{built}.png")
    first.click()
    tab.wait_for_url(re.compile("/repo/.*travel.*#ferry-fares"))
    tab.keyboard.press("/")
    tab.get_by_role("searchbox").fill("welcome")
    expect(first).to_have_attribute("href", re.compile(f"^{site.url}/repo/(#.*)?$"))


def test_the_steps_for_ci(tmp_path):
    write(tmp_path / "public/travel/index.html", f"<title>Travel</title><p>{TEXT}")
    follow("In CI", tmp_path)
