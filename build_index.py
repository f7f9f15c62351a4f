"""The same as `homecrawl index`."""

import sys

from homecrawl.cli import main

if __name__ == "__main__":
    sys.exit(main(["index", *sys.argv[1:]]))
