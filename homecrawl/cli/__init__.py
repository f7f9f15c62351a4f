"""The command line: flags in, text out. Everything it does is a call to homecrawl.api."""

import errno
import gc
import os
import sys
from collections.abc import Sequence
lazy import sqlite3

from homecrawl.cli import terminal
from homecrawl.cli.parser import parse
from homecrawl.cli.terminal import say
from homecrawl.errors import HomecrawlError
lazy from homecrawl.api.logs import send_log_to


def main(arguments: Sequence[str] | None = None) -> int:
    # numpy's linear algebra threads are never used, but they take processor time when it loads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(50_000)  # few of our many small objects are in cycles
    terminal.set_up()
    try:
        options = parse(sys.argv[1:] if arguments is None else arguments)
        if options.verbose:
            send_log_to(say)
        code: int = options.run(options)
        sys.stdout.flush()
        return code
    except HomecrawlError as error:
        say(f"homecrawl: {error}")
        return error.exit_code
    except KeyboardInterrupt:
        say("Interrupted. Run it again to go on.")
        return terminal.INTERRUPTED
    except ModuleNotFoundError as error:
        say(f"homecrawl: {error.name} is not installed: run `python -m pip install .` first")
        return 1
    except OSError as error:
        if _is_closed_pipe(error):  # as in `search | head`
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 0
        place = f": {error.filename}" if error.filename else ""
        say(f"homecrawl: {error.strerror or error}{place}")
        return 1
    except Exception as error:
        if not isinstance(error, sqlite3.OperationalError):
            raise
        say(f"homecrawl: cache/.state cannot be written ({error}): is the disk full?")
        return 1


def _is_closed_pipe(error: OSError) -> bool:
    """Windows reports a write to one as an invalid argument."""
    is_invalid_write = error.errno == errno.EINVAL and error.filename is None
    return isinstance(error, BrokenPipeError) or (
        os.name == "nt" and is_invalid_write and not sys.stdout.isatty()
    )
