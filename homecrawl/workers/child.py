"""A worker process of pool.py: reads jobs from stdin and answers each item as it is done."""

import gc
import os
import pickle
import signal
import sys
import traceback
from collections.abc import Callable
from typing import Any, BinaryIO

from homecrawl.errors import HomecrawlError

IMPORTING = None  # sent in place of an answer: what the item has used so far was not its own


class _ImportNotices:
    """Tells the parent when an item makes us import a module. On a slow machine, importing the PDF
    library takes longer than a page may."""

    def __init__(self, answers: BinaryIO) -> None:
        self._answers, self._seen = answers, set[str]()
        self.is_at_an_item = False

    def find_spec(self, name: str, *_: Any, **__: Any) -> None:
        if self.is_at_an_item and name not in self._seen:
            self._seen.add(name)
            _send(IMPORTING, self._answers)


def _send(message: object, answers: BinaryIO) -> None:
    pickle.dump(message, answers, pickle.HIGHEST_PROTOCOL)
    answers.flush()


def _answer(function: Callable[[Any, Any], object], shared: object, item: object) -> object:
    """Whether it succeeded, and the result or the error."""
    try:
        return True, function(shared, item)
    except (HomecrawlError, OSError) as error:
        return False, error
    except Exception as error:
        error.add_note(traceback.format_exc())
        return False, error
    except BaseException as panic:  # of a library in Rust; it cannot be pickled
        return False, RuntimeError(f"{type(panic).__name__}: {panic}")


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl-C
    jobs, answers = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # a library that prints must not garble the answers
    gc.set_threshold(100_000)
    sys.meta_path.insert(0, notices := _ImportNotices(answers))
    try:
        while True:
            function, shared, items = pickle.load(jobs)
            for item in items:
                notices.is_at_an_item = True
                answer = _answer(function, shared, item)
                notices.is_at_an_item = False
                _send(answer, answers)
                del answer
    except EOFError, OSError, pickle.UnpicklingError:  # the parent is gone
        os._exit(0)
