"""From the bytes of an HTML page to its text, links and facts."""
