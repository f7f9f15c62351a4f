"""The same as `homecrawl crawl`."""

import sys

from homecrawl.cli import main

if __name__ == "__main__":
    sys.exit(main(["crawl", *sys.argv[1:]]))
