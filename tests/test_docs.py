"""The manual's examples work, and the code is laid out as it says."""

import ast
import re
import shutil
import subprocess

import pytest

from homecrawl.extract.fields import check_selectors
from homecrawl.rules.filters import Filters
from homecrawl.settings import load_settings
from tests.helpers import ROOT, write
from tests.server import page

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
LAYERS = [
    ["cli"],
    ["dashboard"],
    ["api"],
    ["crawl", "index", "search", "export"],
    ["corpus"],
    ["rules"],
    ["storage", "workers", "kinds"],
    ["extract"],
]


def examples(language, *pages):
    text = "".join(path.read_text(encoding="utf-8") for path in pages)
    return re.findall(rf"^```{language}\n(.+?)^```$", text, re.MULTILINE | re.DOTALL)


def test_the_python_examples_run(serve, tmp_path, monkeypatch, capsys):
    site = serve({"/": page("the harbour", "a", "/private/b"), "/a": page("boats")})
    monkeypatch.chdir(tmp_path)
    code = "\n".join(examples("python", ROOT / "docs/python-api.md"))
    exec(code.replace("https://example.com/", f"{site.url}/"), {})
    assert f"the harbour {site.url}/" in capsys.readouterr().out
    assert site.paths.count("/private/b") == 1  # by the first example alone


@pytest.mark.parametrize("text", examples("toml", *PAGES))
def test_the_settings_examples_are_valid(tmp_path, text):
    write(tmp_path / "homecrawl.toml", text)
    settings = load_settings(tmp_path / "homecrawl.toml")
    check_selectors(settings)
    assert settings != load_settings(tmp_path / "none")


def test_the_filter_examples_are_valid():
    assert len(Filters(examples("", ROOT / "docs/filters.md")[0]).exclude.rules) == 10


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_within_the_manual_lead_somewhere(path):
    for file, anchor in re.findall(
        r"\]\((?!http)([^)#]*)#?([^)]*)\)", path.read_text(encoding="utf-8")
    ):
        target = path.parent / file if file else path
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def imported_parts(path):
    """The top-level folders and modules of the package that a file imports."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("homecrawl"):
            yield from node.module.split(".")[1:2] or [name.name for name in node.names]


def test_imports_point_down_and_stages_keep_apart():
    depth = {name: n for n, layer in enumerate(LAYERS) for name in layer}
    for path in (ROOT / "homecrawl").rglob("*.py"):
        own = path.relative_to(ROOT / "homecrawl").parts[0]
        for other in imported_parts(path):
            if other in depth and other != own and own != "__main__.py":
                assert depth[other] > depth.get(own, len(LAYERS)), (path, other)


def test_the_command_line_and_the_dashboard_call_only_the_api():
    allowed = {"api", "cli", "dashboard", "errors", "workspace", "__version__"}
    for folder in ("cli", "dashboard"):
        for path in (ROOT / "homecrawl" / folder).rglob("*.py"):
            assert set(imported_parts(path)) <= allowed, path


def test_the_architecture_page_names_files_that_exist():
    files = [path.as_posix() for path in (ROOT / "homecrawl").rglob("*.py")]
    text = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
    for name in re.findall(r"`([\w/]+\.py)`", text):
        assert (ROOT / name).exists() or any(file.endswith(f"/{name}") for file in files), name


def test_the_github_workflow_passes_actionlint():
    if not shutil.which("actionlint"):
        pytest.skip("actionlint is not on PATH")
    [workflow] = examples("yaml", ROOT / "docs/publishing.md")
    done = subprocess.run(
        ["actionlint", "-"], input=workflow, capture_output=True, encoding="utf-8"
    )
    assert (done.returncode, done.stdout) == (0, "")
