"""Time and memory of a command, servers to crawl, and tables to print."""

import os
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import psutil

ROOT = Path(__file__).resolve().parent.parent
Command = Sequence[str | Path | int | float]


class Cost(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:,.0f} MB"


def homecrawl(*arguments: str | Path | int | float) -> Command:
    return [sys.executable, "-m", "homecrawl", *arguments]


def measure(command: Command, cwd: Path = ROOT, ok: Sequence[int] = (0,)) -> Cost:
    """Wall time, and the peak PSS of the whole process tree, sampled ten times a second."""
    if hasattr(os, "sync"):
        os.sync()  # so that one command does not pay for another's writes
    peak, finished = 0, threading.Event()

    def sample(root: psutil.Process) -> None:
        nonlocal peak
        while not finished.wait(0.1):
            with suppress(psutil.Error):
                tree = [root, *root.children(recursive=True)]
                peak = max(peak, sum(process.memory_full_info().pss for process in tree))

    began = time.perf_counter()
    process = psutil.Popen(
        list(map(str, command)), cwd=cwd, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    )
    threading.Thread(target=sample, args=(process,), daemon=True).start()
    errors = process.communicate()[1]
    seconds = time.perf_counter() - began
    finished.set()
    if process.returncode not in ok:
        raise RuntimeError(f"{command} failed:\n{errors.decode(errors='replace')[-2000:]}")
    return Cost(seconds, peak / 1e6)


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port: int = probe.getsockname()[1]
    return port


@contextmanager
def server(module: str, *arguments: str | Path | int | float) -> Iterator[list[str]]:
    """Run one of the benchmarks' servers on loopback. Gives the start URLs that it prints."""
    command = [sys.executable, "-m", f"benchmarks.{module}", *arguments, "--port", free_port()]
    with subprocess.Popen(
        list(map(str, command)), cwd=ROOT, stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            assert process.stdout
            yield process.stdout.readline().split()
        finally:
            process.kill()


def table(title: str, header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    lines = [header, ["---"] * len(header), *rows]
    print(
        f"\n### {title}\n",
        *(f"| {' | '.join(map(str, line))} |" for line in lines),
        sep="\n",
        flush=True,
    )
