"""Cookies, in memory only. Each site has its own, and so has each login."""

import requests
import urllib3
from requests.cookies import RequestsCookieJar, extract_cookies_to_jar, get_cookie_header

from homecrawl import urls
from homecrawl.rules.logins import Logins, is_login
from homecrawl.settings import Settings


class Cookies:
    """The jars of one crawl."""

    def __init__(self, settings: Settings, logins: Logins) -> None:
        self._settings, self._logins = settings, logins
        self._jars: dict[str, RequestsCookieJar] = {}
        # What a start URL's token opened. Such a session may be meant for the domain's other hosts.
        self._token_jars: dict[str, RequestsCookieJar] = {}

    def add_to(self, request: requests.PreparedRequest, url: str) -> None:
        if self._logins.holds_token(url):
            self._logins.add_token_host(url)
        if not self._jars and not self._token_jars:
            return
        jars = self._token_jars.get(_token_jar_name(url)), self._jars.get(self._jar_name(url))
        of_token, ordinary = (get_cookie_header(jar, request) if jar else None for jar in jars)
        if of_token:
            self._logins.add_token_host(url)
        if header := "; ".join(filter(None, (of_token, ordinary))):
            request.headers["Cookie"] = header

    def keep(
        self, request: requests.PreparedRequest, url: str, answer: urllib3.HTTPResponse
    ) -> None:
        if self._logins.is_token_host(url):
            jar = self._token_jars.setdefault(_token_jar_name(url), RequestsCookieJar())
        else:
            jar = self._jars.setdefault(self._jar_name(url), RequestsCookieJar())
        extract_cookies_to_jar(jar, request, answer)

    def _jar_name(self, url: str) -> str:
        """A session that a login of homecrawl.toml opened stays with that login's host."""
        has_login = is_login(self._settings.for_host(url))
        return urls.origin(url) if has_login else urls.domain(urls.hostname(url))


def _token_jar_name(url: str) -> str:
    """The domain and the port, since another port is another server."""
    return urls.domain(urls.hostname(url)) + urls.host(url).rpartition(urls.hostname(url))[2]
