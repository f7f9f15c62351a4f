"""Build the search page's script and styles from their sources in homecrawl/web/.

    npm install && python tools/bundle_page.py [--check]

It writes engine/constants.js from the Python modules that define those constants, and then has
esbuild join the modules and terser minify them, into built/. The results are committed, so that
users need no Node. With --check it changes nothing, and fails if they are out of date.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
WEB = ROOT / "homecrawl/web"
sys.path.insert(0, str(ROOT))

from homecrawl import site_format, words  # noqa: E402
from homecrawl.search import constants  # noqa: E402

# The options and the details of events, as docs/embedding.md names them.
_PUBLIC_NAMES = "param placeholder filter lang results limit language variants signal filters rank"


def constants_module() -> bytes:
    lines = ["// Written by tools/bundle_page.py. Change these in the Python modules."]
    for module in (site_format, words, constants):
        lines += ["", f"// {module.__name__}"]
        lines += [
            f"export const {name} = {json.dumps(value)};"
            for name, value in vars(module).items()
            if name.isupper() and not name.startswith("_")
        ]
    return "\n".join([*lines, ""]).encode()


def _run(tool: str, *arguments: str, input: bytes | None = None) -> bytes:
    command = ["npx", "--no-install", tool, *arguments]
    is_windows = sys.platform == "win32"  # where npx is a batch file
    options = {"cwd": ROOT, "check": True, "stdout": subprocess.PIPE, "shell": is_windows}
    return subprocess.run(command, input=input, **options).stdout


def stylesheet() -> bytes:
    return _run("esbuild", "homecrawl/web/style.css", "--minify", "--log-level=warning")


def script(source: str, shortens_properties: bool = False) -> bytes:
    """One classic script, since modules do not load from disk. It is in ASCII, since someone's own
    page may load it under another encoding."""
    flags = "--bundle", "--target=es2022", "--log-level=warning"
    joined = _run("esbuild", f"homecrawl/web/{source}", *flags)
    options: dict[str, object] = {
        "ecma": 2022,
        "compress": {"passes": 3, "unsafe_arrows": True, "unsafe_methods": True},
        "format": {"ascii_only": True},
    }
    if shortens_properties:
        options["mangle"] = {"properties": {"regex": _private_properties(joined.decode())}}
    with tempfile.TemporaryDirectory() as folder:
        (settings := Path(folder, "terser.json")).write_text(json.dumps(options), encoding="utf-8")
        return _run("terser", "--config-file", str(settings), input=joined)


def _private_properties(bundle: str) -> str:
    """A regex for the names that may be shortened: members of our classes and `isThis` flags,
    unless the loader, the code that writes a site, or a string in the bundle has the same word."""
    package = ROOT / "homecrawl"
    others = [*(package / "index").rglob("*.py"), package / "search/result_types.py"]
    others += [WEB / "loader.js", WEB / "strings/en.json", WEB / "engine/constants.js"]
    texts = [path.read_text(encoding="utf-8") for path in others]
    taken = re.findall(r"\w+", " ".join([*texts, *re.findall(r'"\w+"', bundle), _PUBLIC_NAMES]))
    ours = re.findall(
        r"(?<=this\.)\w+|\b(?:is|has)[A-Z]\w+|(?<=^    )\w+(?=\(.*\) {$)", bundle, re.M
    )
    return f"^({'|'.join(sorted(set(ours) - set(taken)))})$"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    is_check = parser.parse_args().check
    for path, make in (
        (WEB / "engine/constants.js", constants_module),
        (WEB / "built/homecrawl.js", lambda: script("loader.js")),
        (WEB / "built/homecrawl-ui.js", lambda: script("ui.js", shortens_properties=True)),
        (WEB / "built/homecrawl.css", stylesheet),
    ):
        if not is_check:
            path.write_bytes(make())
        elif path.read_bytes() != make():
            sys.exit(f"{path} is out of date: run `python tools/bundle_page.py`")


if __name__ == "__main__":
    main()
