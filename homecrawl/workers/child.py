"""A worker process of pool.py: reads jobs from stdin and answers each item as it is done."""

import gc
import os
import pickle
import signal
import sys
import traceback

from homecrawl.errors import HomecrawlError


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl-C
    jobs, answers = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # a library that prints must not garble the answers
    gc.set_threshold(100_000)
    try:
        while True:
            function, shared, items = pickle.load(jobs)
            for item in items:
                try:
                    answer = True, function(shared, item)
                except (HomecrawlError, OSError) as error:
                    answer = False, error
                except Exception as error:
                    error.add_note(traceback.format_exc())
                    answer = False, error
                except BaseException as panic:  # of a library in Rust; it cannot be pickled
                    answer = False, RuntimeError(f"{type(panic).__name__}: {panic}")
                pickle.dump(answer, answers, pickle.HIGHEST_PROTOCOL)
                answers.flush()
                del answer
    except (EOFError, OSError, pickle.UnpicklingError):  # the parent is gone
        os._exit(0)
