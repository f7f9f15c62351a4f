"""Per-host headers and logins. `${NAME}` in a value is read from the environment."""

import base64
import os
import re

from homecrawl import urls
from homecrawl.errors import UsageError
from homecrawl.settings import HostSettings, Settings

_VARIABLE = re.compile(r"\$\{(\w+)\}")
_HARMLESS = {"accept", "accept-language", "user-agent", "from", "referer", "dnt"}


def expand(value: str, place: str) -> str:
    def look_up(found: re.Match[str]) -> str:
        if found[1] not in os.environ:
            raise UsageError(f"homecrawl.toml: {place}: set the environment variable {found[1]}")
        return os.environ[found[1]].strip("\r\n")

    return _VARIABLE.sub(look_up, value)


def is_login(host: HostSettings | None) -> bool:
    """Whether the host may show us what it does not show the public."""
    names = {name.lower() for name in host.headers} if host else set()
    return bool(host and (host.username or host.password or names - _HARMLESS))


def headers_by_origin(settings: Settings, starts: list[str]) -> dict[str, dict[str, str]]:
    """A link cannot lure a login onto plain http: only a start URL can ask for that.
    Messages name a header and never its value."""
    found, chosen = {}, set(map(urls.origin, starts))
    for name, host in settings.hosts.items():
        place = f'hosts."{name}"'
        headers = {key: expand(value, place).strip() for key, value in host.headers.items()}
        if host.username or host.password:
            login = f"{expand(host.username, place)}:{expand(host.password, place)}"
            headers["Authorization"] = f"Basic {base64.b64encode(login.encode()).decode()}"
        for key, value in headers.items():
            if not re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", key, re.ASCII) or re.search(
                r"[^ -~]", value
            ):
                raise UsageError(
                    f"homecrawl.toml: {place}: header {key!r} must be one line of ASCII"
                )
        found[f"https://{name}"] = headers
        if f"http://{name}" in chosen or not is_login(host):
            found[f"http://{name}"] = headers
    return found
