"""One module for each command, with `EXAMPLE`, `add_flags(parser)` and `run(options)`.

A module is imported only when its command is chosen, so a search never loads the crawler.
"""

SUMMARIES = {
    "crawl": "fetch pages into the cache, or go on",
    "index": "build the search site from the cache",
    "search": "search in the terminal",
    "check": "test that queries find the pages that they should",
    "serve": "preview the search page",
    "run": "crawl, index and serve",
    "demo": "try it all on a small bundled site",
    "update": "refresh, index and publish",
    "status": "show how the crawl stands",
    "dashboard": "watch and steer a crawl in a browser",
    "why": "explain what became of a URL",
    "inspect": "show what a cached page yields",
    "history": "list the runs, show what one did, or undo one",
    "restore": "go back to the last good copy of a page",
    "prune": "show or delete pages that are gone or left out",
    "export": "write the pages for other tools",
    "schedule": "show the entry for a daily update",
}
