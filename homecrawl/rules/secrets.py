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
_DOUBTFUL_NAME = re.compile(
    r".*(?:token|key|signature|nonce|hmac)|auth|sig|pass|pw|code|ticket|session|sid|access|invite"
)
_SHORTEST_TOKEN = 12


def is_secret(name: str, value: str) -> bool:
    """Whether a query parameter looks like a login."""
    name = _plain(name)
    if _SECRET_NAME.fullmatch(name):
        return bool(value)
    is_words = re.fullmatch(r"[A-Za-z][a-z]*(?:[-_+. ][A-Za-z][a-z]*)*|[\d-]+", unquote(value))
    return bool(_DOUBTFUL_NAME.fullmatch(name)) and len(value) >= _SHORTEST_TOKEN and not is_words


def for_log(url: str) -> str:
    """The URL with *** for every value that may be a secret, however short."""

    def masked(parameter: re.Match[str]) -> str:
        # A sign-in page's `?next=` holds another URL, with that URL's parameters.
        inner = re.findall(r"[?&;]([^?&;=]+)=", unquote(unquote(parameter[2])))
        is_hidden = any(map(_may_name_a_secret, [parameter[1], *inner]))
        return f"{parameter[1]}=***" if is_hidden else parameter[0]

    return _PARAMETER.sub(masked, _CREDENTIALS.sub("***@", url))


def _plain(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", unquote(name).lower())


def _may_name_a_secret(name: str) -> bool:
    return any(names.fullmatch(_plain(name)) for names in (_SECRET_NAME, _DOUBTFUL_NAME))
