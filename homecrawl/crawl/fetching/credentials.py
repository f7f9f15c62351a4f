"""The logins of homecrawl.toml as headers. `${NAME}` in a value is read from the environment."""

import base64
import os
import re
from typing import NamedTuple
from urllib.parse import unquote

from homecrawl import urls
from homecrawl.errors import UsageError
from homecrawl.rules.logins import is_login
from homecrawl.settings import Settings

_VARIABLE = re.compile(r"\$\{(\w+)\}")


def expand(value: str, place: str) -> str:
    def look_up(found: re.Match[str]) -> str:
        if found[1] not in os.environ:
            raise UsageError(f"homecrawl.toml: {place}: set the environment variable {found[1]}")
        return os.environ[found[1]].strip("\r\n")

    return _VARIABLE.sub(look_up, value)


class Proxy(NamedTuple):
    """A proxy's address without its login, and the header that carries the login."""

    url: str
    headers: dict[str, str]


def read_proxy(setting: str) -> Proxy | None:
    """The password may hold any character, with or without percent-encoding."""
    if not (typed := expand(setting, "crawl.proxy").strip()):
        return None
    scheme, _, rest = typed.partition("://")
    login, _, address = rest.rpartition("@")
    if (url := urls.join(f"{scheme}://{address}")) is None:
        raise UsageError("homecrawl.toml: crawl.proxy must be a URL such as http://proxy:3128")
    username, _, password = login.partition(":")
    header = {"Proxy-Authorization": _basic(unquote(username), unquote(password))}
    return Proxy(urls.origin(url), header if login else {})


def _basic(username: str, password: str) -> str:
    return "Basic " + base64.b64encode(f"{username}:{password}".encode()).decode()


def headers_by_origin(settings: Settings, starts: list[str]) -> dict[str, dict[str, str]]:
    """A login is sent over plain http only if a start URL asks for that, and never for a link.
    Messages name a header and never its value."""
    found, chosen = {}, set(map(urls.origin, starts))
    for name, host in settings.hosts.items():
        place = f'hosts."{name}"'
        headers = {key: expand(value, place).strip() for key, value in host.headers.items()}
        if host.username or host.password:
            login = expand(host.username, place), expand(host.password, place)
            headers["Authorization"] = _basic(*login)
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
