"""Turn the arguments into options, with the chosen command's handler as `options.run`."""

from argparse import SUPPRESS, ArgumentParser, Namespace
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from homecrawl import __version__
from homecrawl.cli.arguments import shielded
from homecrawl.cli.commands import SUMMARIES


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see --help)\n")


def parse(arguments: Sequence[str]) -> Namespace:
    """The first pass finds the command. Only then is its module imported to add its flags."""
    parser = _Parser(
        "homecrawl", description="A search engine for one small machine.", allow_abbrev=False
    )
    parser.add_argument("--version", action="version", version=f"homecrawl {__version__}")
    _add_common_flags(parser)
    parser.set_defaults(dir=None, verbose=False)
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", prog="homecrawl")
    # The others are needed only for the overview, and each would slow the start.
    named = arguments[:1] if arguments and arguments[0] in SUMMARIES else SUMMARIES
    for name in named:
        summary = SUMMARIES[name]
        commands.add_parser(
            name, help=summary, description=summary, add_help=False, allow_abbrev=False
        )
    if not arguments or arguments[0] == "help":
        parser.print_help()
        parser.exit(0 if arguments else 2)
    if not arguments[0].startswith("-") and arguments[0] not in SUMMARIES:
        parser.error(f"{arguments[0]!r} is not a command: use one of {', '.join(SUMMARIES)}")
    options, rest = parser.parse_known_args(arguments)
    if options.command is None:
        parser.error(f"give a command: one of {', '.join(SUMMARIES)}")
    options = _parse_command(commands.choices[options.command], rest, options)
    options.has_dir, options.dir = options.dir is not None, options.dir or "."
    return options


def _parse_command(parser: ArgumentParser, rest: list[str], options: Namespace) -> Namespace:
    module = import_module(f"homecrawl.cli.commands.{options.command}")
    parser.epilog = f"example: {parser.prog} {module.EXAMPLE}"
    parser.add_argument("-h", "--help", action="help", help="show this help")
    module.add_flags(parser)
    _add_common_flags(parser)
    options.run = module.run
    if options.command == "search":
        rest = [shielded(word) for word in rest]
    return parser.parse_intermixed_args(rest, options)


def _add_common_flags(parser: ArgumentParser) -> None:
    """These may stand before or after the command."""
    parser.add_argument(
        "--dir", default=SUPPRESS, help="the workspace (default: the current folder)"
    )
    parser.add_argument(
        "--verbose", action="store_true", default=SUPPRESS, help="show each request and verdict"
    )
