"""`update`: refresh, index and publish, as a scheduler would."""

import os
import subprocess
import sys
from datetime import datetime
from pathlib import Path

from homecrawl.api.deleting import runs
from homecrawl.crawl import history
from homecrawl.errors import HomecrawlError
from homecrawl.settings import load_settings
from homecrawl.workspace import PathLike, Workspace

_FULL_EVERY = 7 * 24 * 3600 - 3600  # an hour short, so that a daily job's jitter costs no day


def is_full_due(dir: PathLike, now: float) -> bool:
    """Whether every page was last fetched unconditionally seven days ago or more."""
    found = runs(dir)
    last = next(
        (r for r in reversed(found) if r.refreshed and r.type == history.FULL),
        found[0] if found else None,
    )
    return (
        last is not None and now - datetime.fromisoformat(last.started).timestamp() >= _FULL_EVERY
    )


def publish(dir: PathLike, site: Path) -> bool:
    """Run the user's publish command, if there is one. The site's path goes in the environment,
    so nothing is ever pasted into the command."""
    workspace = Workspace(dir)
    if not (command := load_settings(workspace.settings).update.publish):
        return False
    environment = os.environ | {"HOMECRAWL_SITE": str(site)}
    sys.stderr.flush()
    if code := subprocess.call(command, shell=True, cwd=workspace.folder, env=environment):
        raise HomecrawlError(
            f"the publish command failed with exit code {code}; the index is built"
        )
    return True
