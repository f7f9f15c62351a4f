"""A body's bytes as text."""

from w3lib.encoding import html_to_unicode


def decode(url: str, content_type: str, body: bytes) -> str:
    return html_to_unicode(content_type, body, url=url)[1]
