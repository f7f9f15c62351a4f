"""Which requests carry a login: one from homecrawl.toml, or a token in a start URL."""

import re
from collections.abc import Sequence
from urllib.parse import quote, unquote

from homecrawl import urls
from homecrawl.rules.secrets import secrets_in
from homecrawl.rules.sites import Site
from homecrawl.settings import HostSettings, Settings

_SHORTEST_UNMISTAKABLE = 8  # a shorter token could stand in an ordinary URL by chance

# Compared in lower case, without punctuation.
_LOGOUT = re.compile(
    r"(?:do|user|users|account|member|customer|auth|oauth2?|sso|saml2?|cas|oidc|session|wp|admin"
    r"|app|portal|forum|single|global|force|special|spezial)?(?:user)?"
    r"(?:log(?:me)?(?:out|off)|sign(?:me)?(?:out|off)|endsession|destroysession|killsession"
    r"|sessiondestroy|deauth(?:enticate)?|abmelden|ausloggen|(?:se)?d[eé]connexion"
    r"|(?:se)?d[eé]connecter|(?:cerrar|finalizar)(?:la)?sesi[oó]n|salir|desconectar(?:se)?|sair"
    r"|(?:encerrar|terminar)sess[aã]o|esci|disconnetti(?:ti)?|uitloggen|afmelden|loggaut|loggut"
    r"|logud|kirjauduulos|wyloguj(?:si[eę])?|wylogowanie|odhl[aá]sit|odhl[aá][sš]en[ií]"
    r"|kijelentkez[eé]s|deconectare|odjava|[cç][iı]k[iı][sş](?:yap)?|keluar|dangxuat|vyhod|vykhod"
    r"|выход|выйти|вийти|αποσύνδεση|ログアウト|退出(?:登录)?|注销|登出|로그아웃|تسجيلالخروج)"
    r"(?:all|now|user|action|handler|servlet|page|confirm|request|ok|proc)?"
)
_SCRIPT_ENDING = re.compile(r"\.(?:php\d?|aspx?|ashx|jsp|jsf|do|action|cgi|pl|cfm|[xs]?html?)$")
_SEARCH_PARAMETERS = {"q", "s", "query", "search", "tag", "term", "keyword", "keywords"}
_CLOSING_PATH = re.compile(r"/(?:sessions?|login|auth)/(?:destroy|end|delete|out|exit)/?$")


def is_login(host: HostSettings | None) -> bool:
    """Whether these settings may make the host show us what it does not show the public."""
    harmless = {"accept", "accept-language", "user-agent", "from", "referer", "dnt"}
    names = {name.lower() for name in host.headers} if host else set()
    return bool(host and (host.username or host.password or names - harmless))


def looks_like_logout(url: str) -> bool:
    """Whether a whole part of the URL says so: /user/logout does, and /how-to-logout does not."""
    path = unquote(urls.path(url)).lower().partition(";")[0]
    folders = [_SCRIPT_ENDING.sub("", name) for name in path.split("/") if name]
    words = folders[-2:]  # a token may follow, as in /logout/4f2a
    for parameter in unquote(url.partition("?")[2]).lower().replace(";", "&").split("&"):
        name, _, value = parameter.partition("=")
        words.append(name)
        if name not in _SEARCH_PARAMETERS or "/" in value:  # Drupal's ?q=user/logout
            words.append(re.split(r"[/.]", _SCRIPT_ENDING.sub("", value.rstrip("/")))[-1])
    return any(map(is_logout_word, words)) or bool(_CLOSING_PATH.search(path))


def is_logout_word(text: str) -> bool:
    """Whether a link's text, or a part of a URL, is "log out" in any usual spelling."""
    return bool(_LOGOUT.fullmatch(re.sub(r"[\W_]", "", text[:100].lower())))


class Logins:
    """The logins of one workspace, and the hosts that they open."""

    def __init__(self, settings: Settings, sites: Sequence[Site]) -> None:
        self._settings = settings
        self._previews = [site for site in sites if site.preview and not site.is_folder]
        self._tokens: set[tuple[str, str]] = set()  # each with its parameter's name
        self._token_hosts: set[str] = set()
        for site in sites:
            if found := secrets_in(site.url, is_start=True) + secrets_in(
                site.preview, is_start=True
            ):
                self._tokens.update(found)
                self.add_token_host(site.url)
        self._long_tokens = [
            value for _, value in self._tokens if len(value) >= _SHORTEST_UNMISTAKABLE
        ]
        spellings = {s for token in self._long_tokens for s in (token, quote(token, safe=""))}
        self.token_spellings = sorted(spelling.encode() for spelling in spellings)
        self.exist = bool(self._tokens) or any(map(is_login, settings.hosts.values()))

    def add_token_host(self, url: str) -> None:
        """Note a host that a start URL's token has reached, by a redirect, a link or a cookie, or
        whose scripts show what they got with a login."""
        self._token_hosts.add(urls.bare_host(url))

    def is_token_host(self, url: str) -> bool:
        return urls.bare_host(url) in self._token_hosts

    def holds_token(self, text: str) -> bool:
        """Whether a URL, or a part of one, holds the token of a start URL."""
        if not self._tokens:
            return False
        forms = text, unquote(text), unquote(unquote(text))  # as in ?next=%2F%3Ftoken%3D...
        return any(token in form for token in self._long_tokens for form in forms) or any(
            not self._tokens.isdisjoint(secrets_in(f"?{form}")) for form in forms
        )

    def cover(self, url: str) -> bool:
        """Whether a request for this URL is made with a login."""
        if not self.exist:
            return False
        # A private page can link to a signed address on any host, such as a file store.
        return self.open_host_of(url) or self.holds_token(url) or bool(secrets_in(url))

    def open_host_of(self, url: str) -> bool:
        return self.is_token_host(url) or any(map(is_login, self.host_settings(url)))

    def host_settings(self, url: str) -> list[HostSettings]:
        """Those of the URL's host, and of the preview that it is read from."""
        if not self._settings.hosts:
            return []
        previews = [site.preview for site in self._previews if url.startswith(site.roots[0])]
        return list(filter(None, map(self._settings.for_host, [url, *previews])))
