"""The daily `update` entry for the system's own scheduler. Nothing is installed: it is shown."""

import plistlib
import re
import shlex
import subprocess
import sys
import zlib
from pathlib import Path
from typing import NamedTuple

from homecrawl.errors import UsageError
from homecrawl.workspace import PathLike, Workspace

SYSTEMS = {"darwin": "launchd", "win32": "windows"}


class Schedule(NamedTuple):
    """The text to give to a scheduler, and how to give it."""

    entry: str
    instructions: str


def schedule(at: str, dir: PathLike = ".", system: str | None = None) -> Schedule:
    time = re.fullmatch(r"([01]?[0-9]|2[0-3]):([0-5][0-9])", at.strip())
    if not time:
        raise UsageError(f'--at takes a time on the 24-hour clock, such as 03:00, not "{at}"')
    hour, minute, folder = int(time[1]), int(time[2]), Workspace(dir).folder
    if re.search(r"[\r\n]", str(folder)):
        raise UsageError("a scheduler cannot run in a folder with a line break in its name")
    # Run from beside the package, so that it is found in a checkout that is not installed.
    home = str(Path(__file__).resolve().parents[2])
    command = [sys.executable, "-m", "homecrawl", "update", "--dir", str(folder)]
    name, log = f"homecrawl-{zlib.crc32(str(folder).encode()):08x}", str(folder / "update.log")
    match system or SYSTEMS.get(sys.platform, "cron"):
        case "launchd":
            job = {
                "Label": name,
                "ProgramArguments": command,
                "WorkingDirectory": home,
                "StartCalendarInterval": {"Hour": hour, "Minute": minute},
                "StandardOutPath": log,
                "StandardErrorPath": log,
            }
            file = f"~/Library/LaunchAgents/{name}.plist"
            return Schedule(
                plistlib.dumps(job).decode().strip(),
                f"Save this as {file}, then run: launchctl load {file}",
            )
        case "windows":
            program, arguments = _quoted(command[0]), _quoted(subprocess.list2cmdline(command[1:]))
            return Schedule(
                f"Register-ScheduledTask -TaskName {name} "
                f"-Action (New-ScheduledTaskAction -Execute {program} -Argument {arguments} "
                f"-WorkingDirectory {_quoted(home)}) "
                f"-Trigger (New-ScheduledTaskTrigger -Daily -At {hour:02}:{minute:02}) "
                "-Settings (New-ScheduledTaskSettingsSet -StartWhenAvailable "
                "-AllowStartIfOnBatteries -DontStopIfGoingOnBatteries)",
                "Run this in PowerShell to add it to Task Scheduler.",
            )
        case _:
            line = f"cd {shlex.quote(home)} && {shlex.join(command)} >> {shlex.quote(log)} 2>&1"
            # cron reads % as a line break, and takes the backslash off before the shell sees it.
            return Schedule(
                f"{minute} {hour} * * * " + line.replace("%", "\\%"),
                "Add this line with `crontab -e`. cron runs it only if the computer is on by then.",
            )


def _quoted(text: str) -> str:
    """For PowerShell, which takes curly quotes as quotes too."""
    return "'" + re.sub("['‘’‚‛]", lambda quote: quote[0] * 2, text) + "'"
