"""Bytes to a Page: sections, links, fields, documents. Nothing here does I/O."""
