"""The kinds of flag and value that several commands share."""

from argparse import ArgumentParser, ArgumentTypeError
from contextlib import suppress


def whole_number(text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 10):
        raise ArgumentTypeError(f'"{text}" is not a whole number, 0 or more')
    return int(text)


def seconds(text: str) -> float:
    with suppress(ValueError):
        if 0 <= float(text) <= 1e9:
            return float(text)
    raise ArgumentTypeError(f'"{text}" is not a number of seconds, such as 0.5 or 600')


def add_switch(parser: ArgumentParser, name: str, help: str) -> None:
    """A flag without a value. It is None when it is left out, so that the settings decide."""
    parser.add_argument(name, action="store_true", default=None, help=help)


def add_port(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--port", type=whole_number, default=0, metavar="N", help="default: any free one"
    )


def shielded(word: str) -> str:
    """A query's `-milk` with a space before it, so that argparse does not take it for a flag."""
    return f" {word}" if word[:1] == "-" and word[1:2] != "-" and word != "-h" else word


def unshielded(word: str) -> str:
    return word[1:] if word.startswith(" -") else word
