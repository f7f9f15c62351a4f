"""Words in every script, identifiers, questions and corrections."""

import pytest

from homecrawl import api
from tests.helpers import BASE, found, index_of
from tests.server import page

# A language, what a page says, what is typed, and what is then marked.
SPELLINGS = [
    ("de", "Der Anwohnerparkausweis kostet", "parkausweis", "Anwohnerparkausweis"),
    ("de", "Alle Schwerlastgenehmigungen hier", "genehmigung", "Schwerlastgenehmigungen"),
    ("de", "Die Hundesteuermarke", "hundesteuer kaufen", "Hundesteuermarke"),
    ("nl", "Een parkeervergunning aanvragen", "vergunning", "parkeervergunning"),
    ("sv", "Ansök om bygglovsritning", "ritning", "bygglovsritning"),
    ("de", "Willkommen in Köln", "koeln", "Köln"),
    ("en", "Ask Mr Mueller", "Müller", "Mueller"),
    ("da", "Velkommen til Århus", "aarhus", "Århus"),
    ("pl", "Informacje o opłatach", "opłata ", "opłatach"),
    ("pl", "Nowy paszport", "paszportem", "paszport"),
    ("cs", "Informace o poplatcích a smlouvách", "smlouva ", "smlouvách"),
    ("ru", "Выдача справок и лицензий", "лицензия ", "лицензий"),
    ("uk", "Інформація про податки", "податків", "податки"),
    ("bg", "Работно време на общината", "общини", "общината"),
    ("sk", "Informácie o daniach", "dane ", "daniach"),
    ("hr", "Podaci o putovnicama", "putovnicu", "putovnicama"),
    ("tr", "Vergilerde indirim", "vergisi", "Vergilerde"),
    ("ar", "ساعات عمل المكتبة", "مكتبة", "المكتبة"),
    ("ar", "تجديد رخصة", "الرخصة", "رخصة"),
    ("ar", "خدمات وللطلاب", "طلاب", "وللطلاب"),
    ("fa", "کتابخانه ملی", "كتابخانه ملي", "کتابخانه"),
    ("fa", "شماره ۱۴۰۳", "1403", "۱۴۰۳"),
    ("he", "שעות הפתיחה בספרייה", "ספרייה", "בספרייה"),
    ("he", "חידוש דרכון", "הדרכונים", "דרכון"),
    ("hi", "सरकारी योजनाओं की सूची", "योजना ", "योजनाओं"),
    ("hi", "ज़मीन के कागज़", "जमीन", "ज़मीन"),
    ("bn", "বিদ্যালয়ের তালিকা", "বিদ্যালয়গুলো", "বিদ্যালয়ের"),
    ("ja", "リンゴを売る", "りんご", "リンゴ"),
    ("en", "The Hawaiʻi office", "hawaii", "Hawaiʻi"),
    ("en", "Call (876) 555-0142 today", "8765550142", "876) 555-0142"),
    ("en", "Fax 8765550199 today", "(876) 555 0199", "8765550199"),
    ("en", "Ring 020 7946 0958", "+442079460958", "020 7946 0958"),
    ("en", "Use form TX6630b", "6630b", "TX6630b"),
    ("en", "Use form N 400", "n400", "N"),
    ("en", "Case CV/2019/00417", "cv201900417", "2019/00417"),
    ("en", "Fixed in v3.11.2", "3.11.2", "v3.11.2"),
    ("en", "Fixed in 4.7.1", "v4.7.1", "4.7.1"),
    ("en", "Write data->>'key' here", "->>", "->>"),
    ("en", "Whether a @> b holds", "@>", "@>"),
]
PAGES = {
    f"s{n}": f"<html lang={tag}><meta charset=utf-8><p>{text}"
    for n, (tag, text, *_) in enumerate(SPELLINGS)
}
PAGES |= {
    "sell": "<html lang=vi><meta charset=utf-8><p>bán bán bán",
    "table": "<html lang=vi><meta charset=utf-8><p>Một cái bàn gỗ rất đẹp",
    "refuse": "<html lang=de><meta charset=utf-8><p>Termine der Müllabfuhr",
    "packages": "<html lang=ja><meta charset=utf-8><p>パッケージの管理",
    "appeal": page("You can appeal against a visa decision.", title="Appeals"),
    "faq": "<title>Questions</title>"
    + "".join(f"<h2>How do I {verb}</h2><p>Ask us." for verb in ("pay", "log on", "start")),
    "will": page("Say who gets what. Making a will is easy.", title="Making a will"),
    "making": page("We make tea.", title="Make tea"),
    "who": page("WHO advice on masks", title="Health"),
    "masks": page("Carnival masks advice", title="Masks"),
    "init": "<title>Model</title><dl><dt id=object.__init__>object.__init__(self)<dd>Called after creation.</dl>",
    "daemon": page("init starts first, and init stops last", title="The init process"),
    "slip": page("We run postgress."),
    **{f"db{n}": page(f"Postgres tip{n}") for n in range(9)},
}


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    return index_of(tmp_path_factory.mktemp("words"), PAGES)


@pytest.mark.parametrize(
    "case", range(len(SPELLINGS)), ids=[f"{case[0]}-{n}" for n, case in enumerate(SPELLINGS)]
)
def test_a_word_is_found_and_marked_without_a_correction(index, case):
    *_, query, marked = SPELLINGS[case]
    answer = index.search(query)
    assert answer.corrected is None
    assert (answer.results[0].url, answer.results[0].marked[1]) == (f"{BASE}s{case}", marked)


@pytest.mark.parametrize("case", [8, 17])
def test_a_site_of_two_pages_is_enough_for_that(tmp_path, case):
    index = index_of(tmp_path, {"a": PAGES[f"s{case}"], "b": page("Something else")})
    assert found(index, SPELLINGS[case][2]) == ["a"]


@pytest.mark.parametrize("query", ["8765550143", "6631b", "opera ", "<=>", "4.7.2"])
def test_look_alikes_are_not_found_as_if_they_matched(index, query):
    assert all(result.missing for result in index.search(query).results)


def test_a_typed_accent_is_preferred_and_never_required(index):
    assert found(index, "bàn ") == ["table", "sell"]
    assert found(index, "bán ") == found(index, "ban ") == ["sell", "table"]


def test_filler_words_neither_match_nor_go_missing(index):
    answer = index.search("how do I appeal a visa decision")
    assert (answer.total, answer.results[0].url, answer.results[0].missing) == (
        1,
        f"{BASE}appeal",
        [],
    )
    assert found(index, "wie ist der Termin der Müllabfuhr") == ["refuse"]
    assert found(index, "how do I ")[0] == "faq"  # they are all there is
    assert found(index, "how do I make a will")[0] == "will"
    assert found(index, "WHO advice")[0] == "who"


def test_pieces_of_a_japanese_word_are_not_named_as_missing(index):
    best = index.search("パッケージ管理").results[0]
    assert (best.url, best.missing) == (f"{BASE}packages", [])


def test_the_place_that_defines_a_name_comes_first(index, tmp_path):
    assert found(index, "__init__") == ["init", "daemon"]

    def entry(anchor, signature):
        return f"<dl><dt id={anchor}>{signature}<dd>It does its job.</dl>"

    others = "".join(entry(name, f"{name}(x)") for name in ("abs", "len", "max", "zip"))
    pages = {
        "builtins": f"<title>Built-ins</title>{others}{entry('open', 'open(file, mode, buffering, encoding, errors)')}",
        "gzip": f"<title>Gzip</title>{entry('gzip.open', 'gzip.open(name)')}<p>To open it, call open.",
        "types": f"<title>Types</title>{entry('dict.get', 'get(key[, default])')}",
        "faq": "<title>Questions</title><p>Use dict.get, since dict.get is safe.",
    }
    index = index_of(tmp_path, pages)
    assert found(index, "open")[0] == "builtins"
    assert index.search("dict.get").results[0].url == f"{BASE}types#dict.get"


def test_a_correction_is_spelt_as_on_the_page_and_can_be_declined(index):
    for typo in ("Mullabfur", "Muellabfur"):
        assert index.search(f"{typo} Termine").corrected == "Müllabfuhr Termine"
    answer = index.search("Termine mullabfur")
    assert answer.exact_query == "Termine +mullabfur"
    declined = index.search(answer.exact_query)
    assert (declined.corrected, declined.results[0].missing) == (None, ["mullabfur"])


def test_a_slip_that_one_page_also_makes_gets_a_suggestion(index):
    answer = index.search("postgress")
    assert (answer.suggestion, answer.results[0].url) == ("postgres", f"{BASE}slip")
    assert index.search("postgres").suggestion is None


def test_a_language_that_is_set_by_its_name_gets_a_message(tmp_path):
    (tmp_path / "homecrawl.toml").write_text('[index]\nlanguage = "Spanish"', encoding="utf-8")
    with pytest.raises(api.UsageError, match='index.*language.*"es"'):
        index_of(tmp_path, {"a": page("hola")})
