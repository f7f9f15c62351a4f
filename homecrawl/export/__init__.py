"""The cached pages in forms that other tools read: JSON, CSV and WARC."""
