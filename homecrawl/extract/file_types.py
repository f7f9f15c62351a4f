"""What a response is, told from its address, its label and its first bytes."""

import re

from homecrawl import urls

HTML, SITEMAP = "html", "xml"
DOCUMENT_ENDINGS = ("pdf", "docx", "rtf")  # not .txt, which may be a sitemap
DOCUMENTS = (*DOCUMENT_ENDINGS, "txt")
KINDS = (HTML, SITEMAP, *DOCUMENTS)  # also the extensions of bodies in the cache
SNIFF_BYTES = 1024
_FEW_BYTES = 16

# Not worth a request. Endings that also name pages (`/wiki/Node.js`) are left to the sniffing.
ASSETS = frozenset(
    """7z aac apk avi avif bin bmp bz2 css deb dll dmg doc eot epub exe flac flv gif gz ico iso
    jar jpeg jpg m4a m4v mkv mov mp3 mp4 mpeg mpg msi odp ods odt ogg ogv otf png ppt pptx rar
    rpm svg swf tar tgz tif tiff ttf wasm wav webm webp wma wmv woff woff2 xls xlsx xz zip
    """.split()  # noqa: SIM905
)
_FEED = re.compile(rb"<(?:\w+:)?(?:urlset|sitemapindex|rss|feed|RDF)[\s>]")
_MARKUP = re.compile(rb"\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html|head|body|!--)", re.I)
# The version line, then a comment or the first object. A page about PDF seldom quotes both.
_PDF_START = re.compile(rb"%PDF-\d\.\d\s+(?:%|\d+ \d+ obj)")
# Any comments, and then a tag of HTML. A long comment can fill all of the bytes that are sniffed.
_HTML_START = re.compile(
    rb"\s*+(?:(?:<\?xml[^>]*>|<!--(?:(?!-->).)*+(?:-->)?)\s*+)*+(?:\Z|<(?:!doctype html|html|head"
    rb"|body|title|meta|link|base|script|style|frameset|iframe|main|header|nav|section|article|div"
    rb"|center|font|table|form|h[1-6]|ul|ol|dl|pre|img|span|br|[abp])[\s/>])",
    re.IGNORECASE | re.DOTALL,
)
# Site generators publish these beside the pages that are made from them. They can start with HTML.
_SOURCES = ("adoc", "asciidoc", "markdown", "md", "mdx", "org", "rst", "svelte", "txt", "vue")
_URL_LIST = re.compile(rb"\s*https?://\S+\s*(?:$|\n)")
_MEDIA = (b"\x89PNG", b"GIF8", b"\xff\xd8\xff", b"ID3", b"OggS", b"RIFF", b"fLaC", b"\xff\xfb")
_CONTROL_BYTES = bytes([*range(9), *range(14, 27), *range(28, 32)])


def sniff(url: str, content_type: str, head: bytes, maybe_sitemap: bool) -> str | None:
    """One of KINDS, or None for anything else."""
    label, head = content_type.partition(";")[0].strip().lower(), head[:SNIFF_BYTES]
    if head.startswith((b"\xff\xfe", b"\xfe\xff")) or "utf-16" in content_type.lower():
        head = head.lstrip(b"\xff\xfe").replace(b"\0", b"")
    head = head.removeprefix(b"\xef\xbb\xbf")
    if b"%PDF-" in head and _is_pdf(url, label, head):
        return "pdf"
    if head.startswith(b"{\\rtf"):
        return "rtf"
    if head.startswith(b"PK\3\4"):
        return "docx" if "wordprocessingml" in label or urls.extension(url) == "docx" else None
    if maybe_sitemap and (head.startswith(b"\x1f\x8b") or _URL_LIST.match(head)):
        return SITEMAP
    controls = len(head) - len(head.translate(None, _CONTROL_BYTES))
    if head.startswith(_MEDIA) or (controls * 25 > len(head) and not _MARKUP.match(head)):
        return None
    if _FEED.search(head) and b"<html" not in head.lower():
        return SITEMAP if maybe_sitemap else None
    if label in ("text/html", "application/xhtml+xml"):
        return HTML
    if label in ("application/xml", "text/xml") and b"<html" in head:
        return HTML
    is_unlabelled = label in ("", "application/octet-stream")
    if is_unlabelled and _HTML_START.match(head) and urls.extension(url) not in _SOURCES:
        return HTML
    if maybe_sitemap and label.endswith("xml"):
        return SITEMAP
    return "txt" if label == "text/plain" else None


def _is_pdf(url: str, label: str, head: bytes) -> bool:
    """PDF readers pass over up to 1 KB before the header, such as a server script's warning."""
    if head.lstrip().startswith(b"%PDF-") or "pdf" in label:
        return True
    if not (start := _PDF_START.search(head)):
        return False
    is_text = label.startswith("text/") and urls.extension(url) != "pdf"
    is_page = _MARKUP.match(head) or (is_text and b"<" in head[: start.start()])
    return not is_page and (not is_text or start.start() <= _FEW_BYTES)
