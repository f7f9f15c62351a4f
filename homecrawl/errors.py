"""Errors whose message is meant for the user: one line with the cause and the cure."""

from homecrawl.reasons import Reason, Refusal


class HomecrawlError(Exception):
    """The work could not be done."""

    exit_code = 1


class UsageError(HomecrawlError):
    """A flag, a setting or a line in one of the user's files is wrong."""

    exit_code = 2


class Refused(Exception):
    """One page was turned down. The run goes on, with `reason` on record.

    With `may_pass`, the cause may have been the machine, such as a lack of memory. The next run
    must try the page again.
    """

    def __init__(self, reason: Reason, detail: str = "", may_pass: bool = False) -> None:
        super().__init__(reason, detail, may_pass)
        self.reason, self.detail, self.may_pass = reason, detail, may_pass
        self.refusal = Refusal(reason, detail)

    def __str__(self) -> str:
        return str(self.refusal)


def missing_extra(extra: str) -> UsageError:
    return UsageError(
        f'this needs the {extra} extra: run pip install ".[{extra}]" in homecrawl\'s folder'
    )
