"""Recognise the tokens, keys and passwords that a URL can carry."""

import re
from urllib.parse import unquote

_PARAMETER = re.compile(r"(?<=[?&;])([^?&;=]+)=([^&;]*)")
_CREDENTIALS = re.compile(r"(?<=://)[^/?]*@")
# Names that always stand for a secret, compared in lower case and without punctuation.
_SECRET_NAME = re.compile(
    r".*(?:(?:access|auth|api|private|bearer|refresh|session|security|login|id|sso|share|ws)token"
    r"|(?:api|access|auth|secret|private|subscription|sess|session)key"
    r"|password|passwd|passcode|secret|credentials?|authorization|sessionid|sessid|jwt)|pwd"
)
# Names that also select content, as in `?token=ETH` or `?key=fees`. The value decides.
_LIKELY_NAME = re.compile(
    r"(?!.*(?:page|next|skip|continuation|resumption)).*(?:token|signature|hmac)|auth|sig|pass|pw"
)
_POSSIBLE_NAME = re.compile(r".*nonce|ticket|session|sid")
# With a random value these more often name a record, so they count only in a start URL.
_NAME_IN_A_START_URL = re.compile(r".*key|code|access|invite")
_SHORTEST_LIKELY, _SHORTEST_POSSIBLE = 5, 12
_WORDS_OR_NUMBER = re.compile(r"[A-Za-z][a-z]*+(?:[-_+. ](?:[A-Za-z][a-z]*+|\d++))*+|[\d-]+")


def secrets_in(url: str, is_start: bool = False) -> list[tuple[str, str]]:
    """The name and the decoded value of each parameter that looks like a login."""
    found = ((name, unquote(value)) for name, value in _PARAMETER.findall(url))
    return [(name, value) for name, value in found if _is_secret(_plain(name), value, is_start)]


def _is_secret(name: str, value: str, is_start: bool) -> bool:
    if _SECRET_NAME.fullmatch(name):
        return bool(value)
    if _LIKELY_NAME.fullmatch(name):
        return len(value) >= _SHORTEST_LIKELY
    is_random = len(value) >= _SHORTEST_POSSIBLE and not _WORDS_OR_NUMBER.fullmatch(value)
    is_named_so = _POSSIBLE_NAME.fullmatch(name) or (
        is_start and _NAME_IN_A_START_URL.fullmatch(name)
    )
    return is_random and bool(is_named_so)


def for_log(url: str) -> str:
    """The URL with *** for every value that may be a secret, however short."""

    def masked(parameter: re.Match[str]) -> str:
        # A sign-in page's `?next=` holds another URL, with that URL's parameters.
        inner = re.findall(r"[?&;]([^?&;=]+)=", unquote(unquote(parameter[2])))
        is_hidden = any(map(_may_name_a_secret, [parameter[1], *inner]))
        return f"{parameter[1]}=***" if is_hidden else parameter[0]

    return _PARAMETER.sub(masked, _CREDENTIALS.sub("***@", url))


def mask_urls_in(text: str) -> str:
    """A message, with `for_log` applied to each URL in it."""
    return re.sub(r"https?://\S+", lambda url: for_log(url[0]), text)


def _plain(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", unquote(name).lower())


def _may_name_a_secret(name: str) -> bool:
    patterns = _SECRET_NAME, _LIKELY_NAME, _POSSIBLE_NAME, _NAME_IN_A_START_URL
    return any(pattern.fullmatch(_plain(name)) for pattern in patterns)
