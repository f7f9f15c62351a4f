import sys

from homecrawl.cli import main

sys.exit(main())
