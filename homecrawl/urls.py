"""One spelling for each URL, and the parts of a URL so spelt."""

import hashlib
import ipaddress
import re
from collections.abc import Callable, Container
from fnmatch import translate
from functools import cache, lru_cache
from urllib.parse import quote_from_bytes, unquote

from ada_url import join_url, normalize_url
lazy from tldextract import TLDExtract

# Only names that mean nothing else anywhere: `sid` or `ref` select content on some sites.
_TRACKING = re.compile(
    r"(?:utm_\w+|gclid|dclid|gbraid|wbraid|fbclid|msclkid|yclid|igshid|mc_cid|mc_eid|_ga|_gl"
    r"|_hsenc|_hsmi|phpsessid|jsessionid|aspsessionid\w*|cfid|cftoken|oscsid|zenid)(?:=|$)",
    re.IGNORECASE,
)
_PATH_SESSION = re.compile(r";jsessionid=[^/;]*", re.IGNORECASE)
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?!\d+(?:[/?#]|$))", re.IGNORECASE)


def join(url: str, base: str | None = None) -> str | None:
    """The absolute URL without fragment or credentials; None unless it is valid http(s)."""
    try:
        url = normalize_url(url) if base is None else join_url(base, url)
    except ValueError:
        return None
    if not url.startswith(("http://", "https://")):
        return None
    url = url.partition("#")[0]
    if "@" in url:
        scheme, _, authority, rest = url.split("/", 3)
        url = f"{scheme}//{authority.rpartition('@')[2]}/{rest}"
    return url


def normalize(url: str, base: str | None = None) -> str | None:
    """`join`, and without well-known tracking or session parameters."""
    joined = join(url, base)
    if joined is None or ("?" not in joined and ";" not in joined):
        return joined
    path, mark, query = joined.partition("?")
    if (bare := _PATH_SESSION.sub("", path)) != path:
        return normalize(bare + mark + query)
    return without_params(joined, _TRACKING.match)


def with_encoded_query(href: str, encoding: str) -> str:
    """A link of a page in this encoding. Browsers encode its query, and only that, like the page.
    The servers of such pages expect it."""
    if href.isascii() or encoding.startswith("utf"):
        return href
    href, hash_mark, fragment = href.partition("#")
    path, mark, query = href.partition("?")

    def escaped(letters: re.Match[str]) -> str:
        return quote_from_bytes(letters[0].encode(encoding, "xmlcharrefreplace"))

    return path + mark + re.sub(r"[^\x00-\x7f]+", escaped, query) + hash_mark + fragment


def drop_params(url: str, names: Container[str]) -> str:
    return without_params(url, lambda param: unquote(param.partition("=")[0]).lower() in names)


def without_params(url: str, unwanted: Callable[[str], object]) -> str:
    """`unwanted` is asked about each `name=value`."""
    path, mark, query = url.partition("?")
    if not mark:
        return url
    kept = [param for param in query.split("&") if not unwanted(param)]
    return f"{path}?{'&'.join(kept)}" if kept else path


def from_typed(text: str) -> str | None:
    """A URL as people type one: `example.com` means https, and `localhost:8000` http."""
    if _SCHEME.match(text):
        return normalize(text)
    url = normalize(f"http://{text}")
    if url is None or is_local(hostname(url)) or host(url).endswith(":80"):
        return url
    has_port = re.match(r"[^/?#]*:(?!443\b)\d+(?:[/?#]|$)", text)
    return url if has_port else normalize(f"https://{text}")


def key(url: str) -> str:
    """The name of the URL's files in the cache."""
    return hashlib.md5(url.encode(), usedforsecurity=False).hexdigest()


def _fingerprint(url: str) -> bytes:
    """Eight bytes that stand for the URL in lists of links."""
    return hashlib.md5(url.encode(), usedforsecurity=False).digest()[:8]


fingerprint = lru_cache(maxsize=20_000)(_fingerprint)


def number(url: str) -> int:
    """The fingerprint as an integer. It is not cached, since each URL is asked for only once."""
    return int.from_bytes(_fingerprint(url), "little")


def host(url: str) -> str:
    """Host name and port."""
    return url.split("/", 3)[2]


def hostname(url: str) -> str:
    name = host(url)
    return name[1 : name.index("]")] if name[0] == "[" else name.partition(":")[0]


def origin(url: str) -> str:
    return url[: url.index("/", 8)]


def path(url: str) -> str:
    return url[url.index("/", 8) :].partition("?")[0]


def folder(url: str) -> str:
    return url[: url.partition("?")[0].rindex("/") + 1]


def without_index_file(url: str) -> str:
    """The address at which a static host also serves an index.html."""
    return url.removesuffix("index.html") if url.endswith("/index.html") else url


def extension(url: str) -> str:
    _, dot, ending = url.partition("?")[0].split("/", 3)[3].rpartition("/")[2].rpartition(".")
    return ending.lower() if dot else ""


def bare(url: str) -> str:
    """The URL without its scheme and `www.`, which do not tell sites apart."""
    return url.partition("://")[2].removeprefix("www.")


def bare_host(url: str) -> str:
    """The host without `www.`."""
    return host(url).removeprefix("www.")


def parent_domains(name: str) -> list[str]:
    """`a.b.c`, `b.c`, `c`."""
    labels = name.rstrip(".").split(".")
    return [".".join(labels[i:]) for i in range(len(labels))]


@cache
def _suffix_list() -> TLDExtract:
    return TLDExtract(suffix_list_urls=(), cache_dir=None, include_psl_private_domains=True)


@lru_cache(maxsize=10_000)
def domain(name: str) -> str:
    """The registered domain of a host name, or the name itself where there is none."""
    if _address(name) or "." not in name:
        return name
    return _suffix_list()(name).top_domain_under_public_suffix or name


def is_public_suffix(name: str) -> bool:
    return _suffix_list()(f"x.{name}").suffix == name


def _address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None


def is_loopback(name: str) -> bool:
    address = _address(name)
    return address.is_loopback if address else name.rpartition(".")[2] == "localhost"


def is_local(name: str) -> bool:
    """Whether the name alone shows that the public cannot reach this host."""
    if address := _address(name):
        return not address.is_global
    return "." not in name or name.endswith((".localhost", ".local", ".lan", ".internal"))


@cache
def _pattern(pattern: str) -> re.Pattern[str]:
    if pattern.startswith("/"):
        return re.compile(r"[^/]*" + translate(f"{pattern}*".replace("?", "[?]")), re.IGNORECASE)
    stem = pattern.rpartition("://")[2].removeprefix("www.")
    return re.compile(translate(f"{stem}*".replace("?", "[?]")), re.IGNORECASE)


def matches(pattern: str, url: str) -> bool:
    """Whether the URL starts with a pattern from the settings: a URL or a /path, `*` for any."""
    return bool(_pattern(unquote(pattern)).match(unquote(bare(url))))
