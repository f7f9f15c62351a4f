"""Verify certificates, and connect wherever a browser would."""

import re
import ssl
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import certifi
lazy import truststore
lazy from asn1crypto import cms, x509

from homecrawl.errors import UsageError

# Chromium's, for TLS 1.2. Python's own list lacks those that old servers need.
_CIPHERS = (
    "@SECLEVEL=2:ECDHE+AESGCM:ECDHE+CHACHA20:ECDHE+AES:kRSA+AESGCM:kRSA+AES:!aNULL:!PSK:!AESCCM"
)
_LEGACY_SERVER_CONNECT = 0x4  # OpenSSL's option for servers without RFC 5746; we never renegotiate
# OpenSSL's codes for a chain that does not end at a known authority.
_UNKNOWN_ISSUER = (2, 18, 19, 20, 21)
_MOST_DOWNLOADS, _CONTEXTS_KEPT = 4, 8


class Trust:
    """The TLS context for each host. It trusts certifi's, the system's and the user's authorities.

    Some hosts need a context of their own: see `alternatives`.
    """

    def __init__(self, ca_bundle: Path | None) -> None:
        self._ca_bundle, self._lock = ca_bundle, threading.Lock()
        self._with = lru_cache(_CONTEXTS_KEPT)(self._new_context)  # each takes over a megabyte
        self._intermediates: dict[str, bytes] = {}
        self._by_system: dict[str, ssl.SSLContext] = {}
        if ca_bundle:
            try:
                self._with(b"")
            except OSError:
                problem = "holds no certificate" if ca_bundle.exists() else "does not exist"
                raise UsageError(
                    f"homecrawl.toml: crawl.ca_bundle: {ca_bundle} {problem}"
                ) from None

    def context_for(self, host: str) -> ssl.SSLContext:
        with self._lock:
            return self._by_system.get(host) or self._with(self._intermediates.get(host, b""))

    @cached_property
    def unverified(self) -> ssl.SSLContext:
        context = _like_a_browser(ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT))
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        return context

    def _new_context(self, intermediates: bytes) -> ssl.SSLContext:
        # Not `create_default_context`: it is stricter than browsers, and it would accept a chain
        # that ends at one of the intermediates.
        context = _like_a_browser(ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT))
        context.load_verify_locations(certifi.where())
        context.load_default_certs()
        if self._ca_bundle and self._ca_bundle.is_dir():
            context.load_verify_locations(capath=self._ca_bundle)
        elif self._ca_bundle:
            context.load_verify_locations(cadata=_as_der(self._ca_bundle.read_bytes()) or b"?")
        if intermediates:
            context.load_verify_locations(cadata=intermediates)
        return context

    def alternatives(
        self, host: str, certificate: bytes, download: Callable[[str], bytes]
    ) -> Iterator[ssl.SSLContext]:
        """Other contexts to try, for a host whose certificate has an unknown issuer. The host
        keeps the one that the caller stops at."""
        found, addresses = b"", _issuer_addresses(certificate)
        for _ in range(_MOST_DOWNLOADS):
            if addresses and (issuers := _intermediates_in(download(addresses.pop(0)))):
                found += b"".join(issuers)
                addresses[:0] = [url for issuer in issuers for url in _issuer_addresses(issuer)]
                self._intermediates[host] = found
                yield self.context_for(host)
        self._intermediates.pop(host, None)
        # OpenSSL cannot read the macOS keychain, and may not find a Linux distribution's store.
        # truststore is not the default, because its contexts make one handshake at a time.
        if sys.platform != "win32":
            context = _like_a_browser(truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT))
            self._by_system[host] = context
            yield context
            self._by_system.pop(host, None)


def _like_a_browser[Context: ssl.SSLContext](context: Context) -> Context:
    context.minimum_version = ssl.TLSVersion.TLSv1_2
    context.set_ciphers(_CIPHERS)
    context.options |= _LEGACY_SERVER_CONNECT
    return context


def verification_error(error: BaseException | None) -> ssl.SSLCertVerificationError | None:
    """The certificate's fault, if that is what caused an error of requests."""
    while error is not None and not isinstance(error, ssl.SSLCertVerificationError):
        error = error.__cause__ or error.__context__
    return error


def has_unknown_issuer(error: BaseException) -> bool:
    return getattr(verification_error(error), "verify_code", None) in _UNKNOWN_ISSUER


def _issuer_addresses(certificate: bytes) -> list[str]:
    """Where a certificate says that its issuer's can be downloaded."""
    with suppress(ValueError, TypeError):
        places = x509.Certificate.load(certificate).authority_information_access_value or ()
        return [
            address
            for place in places
            if place["access_method"].native == "ca_issuers"
            and str(address := place["access_location"].native).startswith("http")
        ]
    return []


def _as_der(data: bytes) -> bytes:
    """The certificates in a PEM, DER or PKCS #7 file, one after another."""
    blocks = re.findall(rb"-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----", data)
    with suppress(ValueError, TypeError, KeyError):
        if blocks:
            return b"".join(ssl.PEM_cert_to_DER_cert(block.decode()) for block in blocks)
        bundle = cms.ContentInfo.load(data)["content"]["certificates"]
        return b"".join(certificate.chosen.dump() for certificate in bundle)
    return data


def _intermediates_in(download: bytes) -> list[bytes]:
    """OpenSSL trusts a certificate in its store only if it names itself as its issuer. So those
    are left out, and the others can only link a chain to an authority that is trusted already."""
    reader = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    with suppress(ValueError, ssl.SSLError):
        reader.load_verify_locations(cadata=_as_der(download))
        return [
            certificate
            for certificate, facts in zip(
                reader.get_ca_certs(binary_form=True), reader.get_ca_certs(), strict=True
            )
            if _comparable(facts["subject"]) != _comparable(facts["issuer"])
        ]
    return []


def _comparable(name: Any) -> list[str]:
    """Equal for any two names that OpenSSL takes as equal: it ignores case and spacing."""
    return sorted("".join(value.lower().split()) for part in name for _, value in part)
