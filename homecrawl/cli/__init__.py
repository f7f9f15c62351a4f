"""The command line: flags in, text out. Everything it does is a call to homecrawl.api."""

import os
import sys
from collections.abc import Sequence
from importlib import import_module

from homecrawl.cli import flags, terminal
from homecrawl.errors import HomecrawlError

INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # unused, but they spin when numpy loads
    terminal.set_up()
    options = flags.parse(sys.argv[1:] if arguments is None else arguments)
    try:
        module, function = flags.COMMANDS[options.command].runs.split(".")
        code: int = getattr(import_module(f"homecrawl.cli.{module}"), function)(options)
        sys.stdout.flush()
        return code
    except HomecrawlError as error:
        terminal.say(f"homecrawl: {error}")
        return error.exit_code
    except KeyboardInterrupt:
        terminal.say("Interrupted. Run it again to go on.")
        return INTERRUPTED
    except ModuleNotFoundError as error:
        terminal.say(
            f"homecrawl: {error.name} is not installed: run `python -m pip install .` first"
        )
        return 1
    except BrokenPipeError:  # as in `search | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except OSError as error:
        terminal.say(
            f"homecrawl: {error.strerror or error}{f': {error.filename}' if error.filename else ''}"
        )
        return 1
    except Exception as error:
        if type(error).__name__ != "OperationalError":  # sqlite3's, which a search need not import
            raise
        terminal.say(f"homecrawl: cache/.state cannot be written ({error}): is the disk full?")
        return 1
