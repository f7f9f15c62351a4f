"""Add and remove single lines of filters.txt. The user's own lines, comments, encoding and line
ends stay as they are, and so do the edits that they make meanwhile."""

import re
from collections.abc import Iterable
from pathlib import Path

from homecrawl import files
from homecrawl.errors import UsageError
from homecrawl.rules.filter_syntax import Rule, parse_rules

STARTER = Path(__file__).with_name("starter_filters.txt")


def write_starter(path: Path) -> None:
    if not path.exists():
        files.write_atomic(path, STARTER.read_bytes())


def rules_of_line(line: str) -> list[Rule]:
    """Raises UsageError unless this is exactly one good line."""
    if not line.isprintable():
        raise UsageError("a rule must be one line of text")
    try:
        rules = list(parse_rules(line))
    except UsageError as error:
        raise UsageError(str(error.__cause__)) from None  # without a line number
    if not rules:
        raise UsageError("a rule has a verb, a kind and a value, as in: exclude domain a.example")
    return rules


def is_in_file(path: Path, line: str) -> bool:
    """Whether the file says all that the line does, in any spelling."""
    known = {rule.meaning for rule in parse_rules(files.read_text(path))}
    return all(rule.meaning in known for rule in rules_of_line(line))


def add_line(path: Path, line: str) -> bool:
    """Append the line, and tell whether it was new."""
    if is_in_file(path, line):
        return False
    write_starter(path)
    data = path.read_bytes()
    encoding = files.encoding_of(data)
    text = data.decode(encoding, "replace")
    line_end = "\r\n" if "\r\n" in text else "\n"
    opening = "" if not text or text.endswith(("\n", "\r")) else line_end
    try:
        addition = f"{opening}{line.strip()}{line_end}".encode(encoding)
    except UnicodeEncodeError:
        raise UsageError(f"{path.name} cannot hold that text: save the file as UTF-8") from None
    with path.open("ab") as file:
        file.write(addition)
    return True


def remove_line(path: Path, line: str) -> bool:
    """Take out the last line that reads exactly so, and tell whether there was one."""
    rules_of_line(line)
    data = path.read_bytes() if path.exists() else b""
    encoding = files.encoding_of(data)
    errors = "surrogatepass" if encoding.startswith("utf-16") else "surrogateescape"
    text = data.decode(encoding, errors)
    pattern = rf"(?<![^\r\n\ufeff]){re.escape(line.strip())}[ \t]*(?:\r\n|\r|\n|\Z)"
    if not (found := list(re.finditer(pattern, text))):
        return False
    rest = text[: found[-1].start()] + text[found[-1].end() :]
    files.write_atomic(path.resolve(), rest.encode(encoding, errors))
    return True


def add_follow_rules(path: Path, domains: str | Iterable[str]) -> None:
    typed = [domains] if isinstance(domains, str) else domains
    rules = [rule for domain in typed for rule in rules_of_line(f"follow domain {domain}")]
    for rule in rules:
        add_line(path, f"follow domain {rule.value}")
