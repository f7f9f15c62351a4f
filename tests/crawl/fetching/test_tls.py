"""Certificates and ciphers, with authorities that are made here."""

import ssl
from contextlib import closing
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.hazmat.primitives.serialization import Encoding, pkcs7

from homecrawl.crawl.fetching.address_guard import Guard
from homecrawl.crawl.fetching.http_fetcher import HttpFetcher
from homecrawl.crawl.fetching.messages import FetchError, Request
from homecrawl.errors import UsageError
from homecrawl.rules.logins import Logins
from homecrawl.settings import CrawlSettings, HostSettings, Settings
from tests.server import redirect


class Issued(NamedTuple):
    certificate: x509.Certificate
    key: object

    def as_(self, encoding):
        return self.certificate.public_bytes(encoding)


def named(name):
    return x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)])


def issue(name, by=None, issuer_at=None, key=None, issuer_name=None):
    """A site's certificate if the name has a dot, else an authority's. Like those of a plain
    `openssl req -x509`, they lack the extensions that strict checking asks for."""
    key, now = key or ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    issuer = by.certificate.subject if by else named(issuer_name or name)
    builder = x509.CertificateBuilder(
        issuer, named(name), key.public_key(), 1, now - timedelta(1), now + timedelta(1)
    )
    if "." in name:
        builder = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName(name)]), False)
    else:
        builder = builder.add_extension(x509.BasicConstraints(True, None), False)
    if issuer_at:
        method = x509.AuthorityInformationAccessOID.CA_ISSUERS
        place = x509.AccessDescription(method, x509.UniformResourceIdentifier(issuer_at))
        builder = builder.add_extension(x509.AuthorityInformationAccess([place]), False)
    return Issued(builder.sign(by.key if by else key, hashes.SHA256()), key)


@pytest.fixture
def root(tmp_path):
    authority = issue("Root")
    (tmp_path / "root.pem").write_bytes(authority.as_(Encoding.PEM))
    return authority


@pytest.fixture
def visit(serve, tmp_path):
    """Serves site.test with a certificate, and fetches its page twice."""

    def visit(leaf, ca_bundle="root.pem", ciphers=None, allowed=("site.test", "ca.test")):
        form = Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        (tmp_path / "site.pem").write_bytes(leaf.as_(Encoding.PEM) + leaf.key.private_bytes(*form))
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(tmp_path / "site.pem")
        if ciphers:
            context.maximum_version = ssl.TLSVersion.TLSv1_2
            context.set_ciphers(ciphers)
        site = serve({"/": "<p>kettle"}, tls=context)
        host = f"site.test:{site.server_port}"
        login = {host: HostSettings(username="me")}
        settings = Settings(crawl=CrawlSettings(ca_bundle=ca_bundle), hosts=login)
        guard = Guard(allowed, lambda *_: ["127.0.0.1"])
        with closing(HttpFetcher(settings, guard, tmp_path, [], Logins(settings, []))) as fetcher:
            request = Request(f"https://{host}/", {"Connection": "close"}, 20, lambda *_: 999)
            try:
                return {fetcher(request).body for _ in range(2)}
            except FetchError as error:
                assert site.log == []
                return error.refusal.reason

    return visit


FETCHED = {b"<p>kettle"}


@pytest.mark.parametrize("ciphers", ["AES128-GCM-SHA256", "AES256-SHA", "ECDHE-RSA-AES128-SHA"])
def test_old_servers_ciphers_are_spoken(root, visit, ciphers):
    leaf = issue("site.test", root, key=rsa.generate_private_key(65537, 2048))
    assert visit(leaf, ciphers=ciphers) == FETCHED


def test_the_systems_authorities_count_beside_the_users(root, visit, tmp_path, monkeypatch):
    leaf, own = issue("site.test", root), issue("Own")
    (tmp_path / "own.cer").write_bytes(own.as_(Encoding.DER))
    assert visit(leaf, ca_bundle="") == "certificate"
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "root.pem"))
    assert visit(leaf, ca_bundle="") == visit(leaf, ca_bundle="own.cer") == FETCHED
    assert visit(issue("site.test", own), ca_bundle="own.cer") == FETCHED
    assert visit(issue("other.test", root)) == "certificate"


@pytest.mark.parametrize("form", ["der", "pem", "pkcs7"])
def test_missing_intermediates_are_downloaded_once_and_without_the_login(root, serve, visit, form):
    store = serve({"/lower": redirect("/moved")})
    address = f"http://ca.test:{store.server_port}"
    upper = issue("Upper", root)
    lower = issue("Lower", upper, f"{address}/upper")
    for path, issued in (("/upper", upper), ("/moved", lower)):
        bundle = pkcs7.serialize_certificates([issued.certificate, root.certificate], Encoding.DER)
        store.routes[path] = (
            bundle if form == "pkcs7" else issued.as_(getattr(Encoding, form.upper()))
        )
    assert visit(issue("site.test", lower, f"{address}/lower")) == FETCHED
    assert store.paths == ["/lower", "/moved", "/upper"]
    assert not any("Authorization" in hit.headers for hit in store.log)


def test_a_downloaded_certificate_is_never_trusted_by_itself(root, serve, visit):
    store = serve()
    address = f"http://ca.test:{store.server_port}/"
    for stranger in (
        issue("Stranger"),
        issue("Stranger", issuer_name=" STRANGER"),
        issue("Stranger", issue("Root")),
    ):
        store.routes["/"] = stranger.as_(Encoding.DER)
        assert visit(issue("site.test", stranger, address)) == "certificate"
    store.routes["/"] = "<p>not a certificate"
    assert visit(issue("site.test", issue("Lower", root), address)) == "certificate"
    assert len(store.log) == 4


def test_an_intermediate_is_downloaded_through_the_guard(root, serve, visit):
    lower = issue("Lower", root)
    store = serve({"/": lower.as_(Encoding.DER)})
    leaf = issue("site.test", lower, f"http://ca.test:{store.server_port}/")
    assert (visit(leaf, allowed=["site.test"]), store.log) == ("certificate", [])


def test_a_ca_bundle_that_cannot_be_used_is_named(root, visit, tmp_path):
    (tmp_path / "empty.pem").touch()
    for name, message in (("none.pem", "does not exist"), ("empty.pem", "holds no certificate")):
        with pytest.raises(UsageError, match=message):
            visit(issue("site.test", root), ca_bundle=name)
