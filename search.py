"""The same as `homecrawl search`."""

import sys

from homecrawl.cli import main

if __name__ == "__main__":
    sys.exit(main(["search", *sys.argv[1:]]))
