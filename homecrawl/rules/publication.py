"""What may leave the workspace. site/, every export and `crawl --export` all ask here."""

from collections.abc import Iterable
from pathlib import Path

from msgspec import msgpack
from msgspec.structs import replace

from homecrawl import urls
from homecrawl.errors import UsageError
from homecrawl.extract.file_types import ASSETS
from homecrawl.extract.page import Page, Value
from homecrawl.reasons import Reason, Refusal
from homecrawl.rules.admission import UNLIMITED, Admission
from homecrawl.rules.logins import Logins, looks_like_logout
from homecrawl.rules.secrets import secrets_in
from homecrawl.workspace import Workspace


def refuse_to_publish(
    admission: Admission, url: str, *, login: bool, noindex: bool = False, title: str = ""
) -> Refusal | None:
    """Why a fetched page may not be published. `login` is the mark in its sidecar."""
    if refusal := admission.refuse_to_index(url) or admission.refuse_title(title):
        return refusal
    logins = admission.logins
    # Caches of version 0.2 have no mark on the pages that a token opened.
    if login or logins.is_token_host(url) or logins.holds_token(url):
        if not any(host.publish for host in logins.host_settings(url)):
            detail = "it was fetched with a login, and its host lacks publish = true"
            return Refusal(Reason.LOGIN, detail)
        if logins.holds_token(urls.path(url)):
            return Refusal(Reason.LOGIN, "its path holds the token of a start URL")
    return Refusal(Reason.NOINDEX) if noindex else None


def public_url(logins: Logins, url: str, login: bool = False) -> str:
    """A URL as it may be shown: without the parameters that hold a secret. Pass `login` for a
    page that was fetched with one, or a link on it, since that login may be gone from the files."""
    if not (login or logins.exist):
        return url
    names = {name for name, _ in secrets_in(url)}
    url = urls.without_params(
        url, lambda parameter: parameter.partition("=")[0] in names or logins.holds_token(parameter)
    )
    return without_tokens(logins, url.encode()).decode()


def without_tokens(logins: Logins, data: bytes) -> bytes:
    """Any text that is published, with x's for the token of a start URL."""
    for token in logins.token_spellings:
        data = data.replace(token, b"x" * len(token))
    return data


def public_page(logins: Logins, page: Page, login: bool) -> Page:
    """The page with no secret in its own address, in any other that it holds, or in its text."""
    if not (login or logins.exist):
        return page

    def public(address: str) -> str:
        return public_url(logins, address, login)

    def public_value(value: Value) -> Value:
        is_address = isinstance(value, str) and value.startswith(("http://", "https://", "/"))
        return public(str(value)) if is_address else value

    page = replace(
        page,
        url=public(page.url),
        canonical=public(page.canonical),
        redirect=public(page.redirect),
        links=[replace(link, url=public(link.url)) for link in page.links],
        fields={name: list(map(public_value, values)) for name, values in page.fields.items()},
    )
    # The x's are as many as the token's bytes, so the encoding stays valid.
    return msgpack.decode(without_tokens(logins, msgpack.encode(page)), type=Page)


def may_list(admission: Admission, url: str) -> bool:
    """Whether a URL that was never fetched may be a result, by the text of the links to it."""
    if admission.is_built_site:
        return False
    reach = admission.reach(url) if admission.sites else None
    if reach and reach.depth == UNLIMITED and not admission.refuse_by_ending(url):
        return False  # within reach, so something else kept it out, such as robots.txt
    if urls.extension(url) in ASSETS or len(url) > admission.settings.limits.url_length:
        return False
    if urls.is_local(urls.hostname(url)) and not admission.has_local_site:
        return False
    logins, host = admission.logins, admission.settings.for_host(url)
    if (host and not host.publish) or secrets_in(url) or logins.holds_token(url):
        return False
    login = logins.cover(url)
    is_logout = login and looks_like_logout(url)
    return not is_logout and not refuse_to_publish(admission, url, login=login)


def check_output_folder(out: Path, workspaces: Iterable[Workspace]) -> None:
    """Refuse a folder that would take a cache or its settings along when it is uploaded."""
    for workspace in workspaces:
        cache = workspace.cache.resolve()
        if _is_within(out, cache):
            raise UsageError("--out cannot be inside cache/")
        if _is_within(workspace.folder, out) or _is_within(cache, out):
            raise _holds_a_workspace(out, workspace.folder)
    other = Workspace(out)
    if other.state.is_dir() or other.settings.exists():
        raise _holds_a_workspace(out, other.folder)


def _is_within(path: Path, folder: Path) -> bool:
    """Asks the file system too, which may ignore letter case."""
    existing = (place for place in (path, *path.parents) if place.exists())
    return path.is_relative_to(folder) or (folder.exists() and any(map(folder.samefile, existing)))


def _holds_a_workspace(out: Path, folder: Path) -> UsageError:
    return UsageError(
        f"{out} holds the workspace {folder}, so cache/ and homecrawl.toml would be published "
        f"with the site: use a folder of its own, such as --out {out / 'search'}"
    )
