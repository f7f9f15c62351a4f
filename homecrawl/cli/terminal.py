"""Writing to a terminal. Crawled text is never allowed to be anything but text."""

import io
import json
import os
import re
import sys
import threading
from collections.abc import Iterable
from contextlib import suppress
from typing import Any
lazy import shlex

lazy import msgspec
lazy from tqdm import tqdm

# Control characters start escape sequences; the others reorder what is around them.
_UNSAFE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
INTERRUPTED = 130  # the exit code
BOLD, DIM, GREEN, YELLOW = "1", "2", "32", "1;33"
_bars: list[tqdm[Any]] = []


def set_up() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # a cp1252 console lacks most characters


def safe(text: str) -> str:
    return _UNSAFE.sub(" ", text)


def uses_colour() -> bool:
    is_capable = os.name != "nt" or "WT_SESSION" in os.environ or "TERM" in os.environ
    return sys.stdout.isatty() and is_capable and not os.environ.get("NO_COLOR")


def styled(text: str, style: str) -> str:
    return f"\x1b[{style}m{safe(text)}\x1b[0m" if text and uses_colour() else safe(text)


def show(text: str = "") -> None:
    """A result, for stdout."""
    print(safe(text))


def show_section(heading: str, lines: Iterable[str]) -> None:
    """A heading and its indented lines, for stdout. Nothing is shown if there are no lines."""
    if found := list(lines):
        show("\n  ".join([f"\n{heading}", *found]))


def print_json(value: object) -> None:
    print(json.dumps(msgspec.to_builtins(value)))


def say(text: str) -> None:
    """A message, for stderr. A closed stderr must not stop the work."""
    with suppress(OSError):
        for bar in _bars:
            bar.clear()
        print(safe(text), file=sys.stderr, flush=True)


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def quoted(argument: str) -> str:
    """A path or URL as it must be typed in this system's shell."""
    if os.name != "nt":
        return shlex.quote(argument)
    if re.fullmatch(r"[\w.:/\\~=+-]+", argument):
        return argument
    # Double quotes suit both cmd and PowerShell. A last backslash would escape the closing one.
    return f'"{argument}."' if argument.endswith("\\") else f'"{argument}"'


def size(count: float) -> str:
    unit, scale = next(((u, s) for u, s in (("GB", 1e9), ("MB", 1e6)) if count >= s), ("KB", 1e3))
    return f"{count / scale:,.1f} {unit}"


def command(name: str) -> str:
    """How to type a command, in the way that this one was started."""
    if not sys.argv[0].endswith(".py"):
        return f"homecrawl {name}"
    script = {"crawl": "crawl.py", "index": "build_index.py", "search": "search.py"}.get(name)
    return (
        f"python {script}"
        if script and "__main__" not in sys.argv[0]
        else f"python -m homecrawl {name}"
    )


class Bar:
    """A tqdm bar on stderr. In a log it is drawn seldom, and only the crawl's at once."""

    def __init__(self) -> None:
        self._bar: tqdm[Any] | None = None

    def __call__(self, step: str, done: int, total: int, detail: str = "") -> None:
        if not total:
            return
        with suppress(OSError):
            if self._bar is None or self._bar.desc != step:
                self.close()
                self._bar = _new_bar(step, done, total, detail)
                _bars.append(self._bar)
            self._bar.total = total
            self._bar.set_postfix_str(detail, refresh=False)
            self._bar.update(done - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            _bars.clear()
            with suppress(OSError):
                self._bar.close()
            self._bar = None

    def __enter__(self) -> Bar:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _new_bar(step: str, done: int, total: int, detail: str) -> tqdm[Any]:
    tqdm.set_lock(threading.RLock())  # its own would start up multiprocessing
    is_log = not sys.stderr.isatty()
    pace = 30 if is_log else 0.2
    counts = "{elapsed}{postfix}" if detail else "{n:,}/{total:,} {elapsed}"
    return tqdm(
        desc=step,
        total=total,
        initial=done,
        postfix=detail or None,
        bar_format="{desc} {percentage:3.0f}%|{bar}| " + counts,
        mininterval=pace,
        maxinterval=pace,
        miniters=0,
        dynamic_ncols=True,
        leave=is_log,
        delay=pace if is_log and not detail else 0,
    )
