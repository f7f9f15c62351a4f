"""Build the search page's script and styles from their sources in homecrawl/web/.

    npm install && python tools/bundle_page.py [--check]

It writes engine/constants.js from the Python modules that define those constants, and then has
esbuild join and minify the modules into built/. The results are committed, so that users need no
Node. With --check it changes nothing, and fails if they are out of date.
"""

import argparse
import json
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
WEB = ROOT / "homecrawl/web"
sys.path.insert(0, str(ROOT))

from homecrawl import site_format, words  # noqa: E402
from homecrawl.search import constants  # noqa: E402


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


def bundle(source: str) -> bytes:
    """One classic script, since modules do not load from disk. It is in ASCII, since someone's own
    page may load it under another encoding."""
    flags = ["--bundle", "--minify", "--charset=ascii", "--target=es2022", "--log-level=warning"]
    command = ["npx", "--no-install", "esbuild", f"homecrawl/web/{source}", *flags]
    is_windows = sys.platform == "win32"  # where npx is a batch file
    done = subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, shell=is_windows)
    # esbuild leaves the letters in regular expressions as they are.
    return re.sub(
        r"[^\0-~]", lambda found: f"\\u{ord(found[0]):04x}", done.stdout.decode()
    ).encode()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    is_check = parser.parse_args().check
    for path, make in (
        (WEB / "engine/constants.js", constants_module),
        (WEB / "built/homecrawl.js", lambda: bundle("main.js")),
        (WEB / "built/homecrawl.css", lambda: bundle("style.css")),
    ):
        if not is_check:
            path.write_bytes(make())
        elif path.read_bytes() != make():
            sys.exit(f"{path} is out of date: run `python tools/bundle_page.py`")


if __name__ == "__main__":
    main()
