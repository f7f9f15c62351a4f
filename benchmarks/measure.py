"""Time and memory of a command, servers to crawl, and tables to print."""

import os
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import median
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


def _run(command: Command, cwd: Path, ok: Sequence[int], pause: float | None) -> Cost:
    os.sync()  # so that one command does not pay for another's writes
    peak, finished = 0, threading.Event()

    def sample(root: psutil.Process) -> None:
        nonlocal peak
        while not finished.wait(pause):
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


def timed(command: Command, cwd: Path = ROOT, ok: Sequence[int] = (0,)) -> float:
    """Wall time, undisturbed."""
    return _run(command, cwd, ok, None).seconds


def sampled(
    command: Command, cwd: Path = ROOT, ok: Sequence[int] = (0,), pause: float = 0.1
) -> Cost:
    """Also the peak PSS of the whole process tree. Looking it up slows the command."""
    return _run(command, cwd, ok, pause)


Runner = Callable[..., float]


def in_turns(
    contenders: Mapping[str, Callable[[Runner], float]], rounds: int = 3
) -> dict[str, Cost]:
    """Each contender gets a function like `timed` to run its command with. They take turns, since
    a machine's speed drifts. Gives the median time, and the memory of one more run."""
    memory = {name: run(lambda *how: sampled(*how).megabytes) for name, run in contenders.items()}
    times = [{name: run(timed) for name, run in contenders.items()} for _ in range(rounds)]
    return {name: Cost(median(found[name] for found in times), memory[name]) for name in memory}


def read_through(folder: Path) -> None:
    """Bring a command's input into the system's file cache, so that the disk decides nothing."""
    with ThreadPoolExecutor(8) as threads:
        for _ in threads.map(
            lambda file: file.is_file() and len(file.read_bytes()), folder.rglob("*")
        ):
            pass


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
