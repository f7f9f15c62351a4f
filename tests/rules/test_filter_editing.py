import pytest

from homecrawl.errors import UsageError
from homecrawl.rules import filter_editing
from homecrawl.rules.filters import Filters


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_line_is_added_and_removed_around_the_users_own_edits(tmp_path, encoding):
    path, line = tmp_path / "filters.txt", "exclude domain a.example"
    mine = f"# déjà vu, très éloigné: {line}\r\n/tag/"
    path.write_bytes(mine.encode(encoding))
    assert filter_editing.add_line(path, line) and not filter_editing.add_line(path, "A.example")
    path.write_bytes(f"{path.read_bytes().decode(encoding)}/mine/\r\n".encode(encoding))
    assert len(Filters.read(path).exclude.rules) == 3
    assert filter_editing.remove_line(path, line) and not filter_editing.remove_line(path, line)
    assert path.read_bytes() == f"{mine}\r\n/mine/\r\n".encode(encoding)


@pytest.mark.parametrize("line", ["", "# x", "/a/\n/b/", "exclude regex (", "/a/\u2028/b/"])
def test_only_one_good_line_is_written(tmp_path, line):
    with pytest.raises(UsageError):
        filter_editing.add_line(tmp_path / "filters.txt", line)
    assert not list(tmp_path.iterdir())


def test_one_domain_to_follow_is_not_taken_letter_by_letter(tmp_path):
    filter_editing.add_follow_rules(tmp_path / "f", "a.example")
    assert [rule.value for rule in Filters.read(tmp_path / "f").follow.rules] == ["a.example"]
