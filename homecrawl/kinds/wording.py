"""What error pages and other notices say, in widely used languages.

Wording is only a hint: it counts on a page that has next to no other text. The evidence that
holds in any language is in verdict.py and changes.py.
"""

import re
from collections.abc import Iterable
from enum import StrEnum
from functools import cache, lru_cache

from msgspec import Struct


class Topic(StrEnum):
    """What a notice is about."""

    NOT_FOUND = "not found"
    NOTHING_HERE = "nothing here"
    BOT_CHECK = "bot check"
    OUTAGE = "outage"
    PARKING = "parking"
    LOGIN = "login"


class Notice(Struct, array_like=True, frozen=True):
    """A line that reads like a notice."""

    topic: Topic
    text: str
    is_heading: bool  # the title or a heading, which says more than a line of the text


_LONGEST_LINE, _LONGEST_QUOTE = 250, 80

# The whole of a heading, apart from an apology and an error code.
_HEADINGS = {
    Topic.NOT_FOUND: """
        404 | (?:page|file|document|resource|object|content|article)?_?not_found
        | (?:this|that|the)?_?page_(?:does_?n.?o?t_exist|can_?n?.?o?t_be_found|unavailable)
        | (?:seite|datei)_(?:wurde_)?nicht_gefunden | page_(?:introuvable|non_trouvée)
        | p[aá]gina_(?:no|não|non|niet)_(?:encontrada|trovata|gevonden) | sidan_hittades_inte
        | siden_(?:blev_ikke_fundet|finnes_ikke) | sivua_ei_löy\\w+ | nie_znaleziono_strony
        | str[aá]nka_nenalezena | страница_не_найдена | сторінку_не_знайдено | sayfa_bulunamadı
        | halaman_tidak_ditemukan | không_tìm_thấy_trang | الصفحة_غير_موجودة | पृष्ठ_नहीं_मिला
        | ページが見つかりません\\w* | [页頁]面(?:未找到|不存在) | 找不到[页頁网網]\\w+
        | 페이지를_찾을_수_없습니다""",
    Topic.NOTHING_HERE: "nothing_found | no_results(?:_found)? | nichts_gefunden",
    Topic.BOT_CHECK: """
        just_a_moment | attention_required | (?:one_more_step|one_moment_please) | bot_verification
        | checking_your_browser.* | are_you_(?:a_)?(?:robot|human) | human_verification
        | (?:please_)?verif\\w+_(?:that_)?you_are_(?:a_)?human | making_sure_you.?re_not_a_bot
        | pardon_our_interruption | request_rejected | too_many_requests""",
    Topic.OUTAGE: """
        (?:this_)?(?:account|web_?site|site)_(?:has_been_|is_)?suspended | 50[0-4] | 403 | forbidden
        | (?:internal_)?server_error(?:_in_.*application)? | (?:database|runtime|fatal)_error
        | service_(?:temporarily_)?unavailable | bad_gateway | gateway_time.?out | access_denied
        | error_establishing_a_database_connection | bandwidth_limit_exceeded
        | (?:web_?site_|site_)?(?:is_)?(?:temporarily_)?(?:under|down_for)_maintenance
        | maintenance_mode | (?:we.?ll_be_)?back_soon | wartungsmodus | site_en_maintenance
        | sitio_en_mantenimiento | cuenta_suspendida | compte_suspendu | zugriff_verweigert""",
    Topic.PARKING: """
        .{0,60}(?:domain|\\.\\w+)_(?:name_)?(?:is|may_be)_(?:for_sale|parked) | parked_domain
        | domain_(?:parked|for_sale|(?:has_)?expired) | buy_this_domain""",
    Topic.LOGIN: "(?:login|log_in|sign_in|authentication)_required | unauthori[sz]ed",
}
# The start of a line of text.
_SENTENCES = {
    Topic.NOT_FOUND: """
        (?:the|this|that)_(?:requested_)?(?:page|url|resource)\\b.{0,120}
          (?:(?:n.?t|not)_(?:be_)?found|(?:n.?t|not|no_longer)_exist)
        | we_(?:can|could)_?n?.?o?t_find_(?:the|that|this)_page | page_not_found\\b
        | die_.{0,40}seite.{0,60}(?:nicht_gefunden|existiert_nicht)
        | la_page.{0,60}(?:introuvable|n.existe_pas)
        | (?:la|a)_p[aá]gina.{0,60}(?:no|não|non)_(?:existe|esiste|(?:se_|foi_)encontr)
        | this_topic_does_not_exist_yet | there_is_currently_no_text_in_this_page""",
    Topic.NOTHING_HERE: """
        (?:there_(?:are|were)_(?:currently_)?)?no_(?:upcoming_|matching_)?
          (?:events|results|posts|entries|items|articles|records)\\b
        | keine_(?:veranstaltungen|termine|ergebnisse|einträge) | aucun_(?:événement|résultat)
        | no_hay_(?:eventos|resultados) | nenhum_(?:evento|resultado) | nessun_(?:evento|risultato)
        | geen_(?:evenementen|resultaten) | brak_(?:wydarzeń|wyników) | нет_событий
        | loading\\W*$""",
    Topic.BOT_CHECK: """
        checking_(?:your_browser|if_the_site_connection) | enable_javascript_and_cookies_to
        | (?:please_)?(?:verif\\w+|confirm|prove)_(?:that_)?you.{1,4}e_(?:a_human|human|not_a_robot)
        | request_unsuccessful.{0,3}incapsula | the_requested_url_was_rejected""",
    Topic.OUTAGE: """
        this_(?:account|web_?site|site)_(?:has_been|is)_(?:temporarily_)?suspended
        | .{0,40}(?:can_?n?.?o?t|could_?n.?o?t|unable_to|failed_to)
          _(?:connect_to|reach)_(?:the_)?database
        | error_establishing_a_database | briefly_unavailable_for_scheduled_maintenance
        | there_has_been_a_critical_error""",
    Topic.PARKING: """
        .{0,60}domain.{0,60}(?:(?:is|may_be)_(?:for_sale|parked)|has_expired) | buy_this_domain""",
    Topic.LOGIN: """
        (?:you_(?:must|need_to)|please)_(?:be_)?(?:log|sign)(?:ged|ed)?_?in
          _to_(?:view|see|access|continue)""",
}
_APOLOGY = (
    r"(?:(?:oops|whoops|sorry|we.?re_sorry|http|error|fehler|erreur|erro|ошибка|[45]0\d)\W*)*"
)
_TITLE_BREAK = re.compile(r"\s[-–—|·:»]+\s")


@cache
def _pattern(is_heading: bool) -> re.Pattern[str]:
    """In the lists above, `_` is a space."""
    choices = (_HEADINGS if is_heading else _SENTENCES).items()
    topics = "|".join(f"(?P<{topic.name}>{phrases})" for topic, phrases in choices)
    ending = r"(?:\W*(?:error|[45]0\d))*\W*$" if is_heading else ""
    pattern = re.sub(r"(?<![A-Z])_", "[ ]", rf"\W*{_APOLOGY}(?:{topics}){ending}")
    return re.compile(pattern, re.VERBOSE)


def find_notice(title: str, headings: Iterable[str], lines: Iterable[str]) -> Notice | None:
    for is_heading, texts in ((True, [*_TITLE_BREAK.split(title), *headings]), (False, lines)):
        for text in texts:
            if len(text) <= _LONGEST_LINE and (notice := _as_notice(text, is_heading)):
                return notice
    return None


@lru_cache(maxsize=1000)  # a site's name and its labels are on many pages
def _as_notice(text: str, is_heading: bool) -> Notice | None:
    found = _pattern(is_heading).match(text.lower())
    return found and Notice(Topic[found.lastgroup or ""], text[:_LONGEST_QUOTE], is_heading)
