"""Markup on a page with little text that shows why the text is missing."""

import re

from homecrawl import urls
from homecrawl.extract.html.tree import Tree
from homecrawl.extract.page import Feature

LITTLE_TEXT = 1500  # characters of main text
# What the common bot checks load. Some sites load these on every page, so the text has to agree.
_BOT_CHECK = re.compile(
    r"cf[-_]chl|cf-browser-verification|cf-turnstile|captcha-delivery\.com|px-captcha"
    r"|_Incapsula_Resource\?(?:CWUDNSAI|SWUDNSAI)|awswaf\.com|anubis_challenge|sgcaptcha"
    r"|ddos-guard|sucuri_cloudproxy|perfdrive\.com|class=.?(?:g-recaptcha|h-captcha)"
)
_CAPTION = "figcaption,[class*=caption]"
_FEWEST_IN_A_MENU = 2
_MEDIA = {"video", "audio", "canvas"}
_LARGEST_SEARCHED = 200_000  # characters of HTML


def find_features(tree: Tree) -> list[Feature]:
    page, origin = tree.page, urls.origin(tree.page.url)
    unseen = {node.tag for node in tree.unseen}
    main = tree.main or tree.document.css_first("article") or tree.root
    has_menu = sum([link.url.startswith(origin) for link in page.links]) >= _FEWEST_IN_A_MENU
    is_present = {
        Feature.SCRIPT: "script" in unseen,
        Feature.PASSWORD_FIELD: main.css_first("input[type=password]") is not None,
        # A contact form has a CAPTCHA too, but it stands among the site's menus.
        Feature.BOT_CHECK: not has_menu
        and bool(_BOT_CHECK.search(tree.source, 0, _LARGEST_SEARCHED)),
        Feature.EMBEDDED_MEDIA: bool(tree.frames or tree.embedded) or not _MEDIA.isdisjoint(unseen),
        Feature.SINGLE_IMAGE: len(main.css("img")) == 1 and not main.css_first(_CAPTION),
    }
    return [feature for feature, is_there in is_present.items() if is_there]
