"""Making one request: HTTP, TLS, logins, the address guard, Chromium and local previews."""
