"""An invented government's web, seeded: nine hosts, each built as untidily as real ones are.

    site = serve(fallback=answer)
    crawl_it(site, folder)

The hosts are NAME.localhost on the server's port. `python -m tests.government_web FOLDER` serves
it, and makes FOLDER a workspace for it.
"""

import random
import sys
import time
from datetime import date, timedelta
from itertools import count
from pathlib import Path

from homecrawl import api
from tests.helpers import write
from tests.pdf import pdf
from tests.server import Reply, Site

HOSTS = ("gov", "news", "passports", "tax", "tourism", "health", "labour", "works", "archives")
PRESS_RELEASE = (
    "<p>The government will plant three million mangrove seedlings along the southern coast, to "
    "shield fishing villages from storm surges and to restore the nurseries of lobster and conch."
    "<p>Schools and community groups are invited to adopt a stretch of shoreline, and will be given "
    "tools, training and transport for as long as the planting lasts."
)
_SUBJECTS = [
    "The minister",
    "A senator",
    "The opposition",
    "Residents",
    "The mayor",
    "Business leaders",
    "An official",
]  # noqa: SIM905
_VERBS = "welcomed|questioned|defended|announced|criticised|reviewed|promised".split("|")  # noqa: SIM905
_WORDS = """plans delays changes funding backlog queues reform hours counters staff costs rules forms
    offices targets savings complaints upgrades parishes families farmers students drivers""".split()  # noqa: SIM905
_TOPICS = {"passport": 60, "tax": 35, "visa": 12, "tourism": 15, "career": 4}
_visitors = count(10_000)


def sentence(chance, topic):
    first, second, third = chance.sample(_WORDS, 3)
    return (
        f"{chance.choice(_SUBJECTS)} {chance.choice(_VERBS)} the {topic} {first} on the radio, "
        f"and spoke at length of {second} and of {third}."
    )


def modern(site, title, body, head="", lang=' lang="en"'):
    """With landmarks, as a content management system writes them."""
    return (
        f'<!doctype html><html{lang}><meta charset="utf-8"><title>{title} | {site}</title>{head}'
        f'<header><a href="/">{site}</a><nav><a href="/careers">Careers</a></nav></header>'
        f"<main>{body}</main><footer>{site}, Independence Square, Port Marlow</footer>"
    )


def links(*pairs):
    return "<ul>" + "".join(f'<li><a href="{url}">{text}</a>' for url, text in pairs) + "</ul>"


def careers(site, jobs):
    return modern(site, "Careers", f"<h1>Careers</h1><p>We are hiring {jobs}. Apply in person.")


def release(site, contact):
    heading = "Three million mangroves for the south coast"
    return modern(site, heading, f"<h1>{heading}</h1>{PRESS_RELEASE}<p>{contact}")


def news(chance, at):
    """A blog: stories, and archives by tag, by day and by page, with attachment pages."""
    site, pages, stories = "Marlow Information Service", {}, []
    topics = [topic for topic, n in _TOPICS.items() for _ in range(n)]
    chance.shuffle(topics)
    for n, topic in enumerate(topics):
        day = date(2026, 12, 1) - timedelta(9 * n)
        title = f"{topic.title()} {' '.join(chance.sample(_WORDS, 2))} {chance.choice(_VERBS)}"
        path, text = f"/{day:%Y/%m}/story-{n}/", [sentence(chance, topic) for _ in range(5)]
        stories.append((topic, day, title, path, text))
        photo = f'<a href="{path}img_{n + 100}/"><img src="/p{n}.jpg"></a>' if n % 6 == 0 else ""
        pages[path] = modern(
            site,
            title,
            f'<article><h1>{title}</h1><p>{"<p>".join(text)}{photo}<footer><time datetime="{day}">'
            f'{day:%d %B %Y}</time> Tagged <a href="/tag/{topic}/">{topic}</a> '
            f'<a href="/{day:%Y/%m/%d}/">Same day</a></footer></article>'
            f'<div id="comments"><h2>Comments</h2><p>Who will pay for the {chance.choice(_WORDS)}?</div>',
        )
        if photo:
            name = f"IMG_{n + 100}"
            pages[f"{path}img_{n + 100}/"] = modern(
                site, name, f'<h1>{name}</h1><img src="/p{n}.jpg">'
            )

    def archive(root, name, listed, more=""):
        for number, start in enumerate(range(0, len(listed), 10), 1):
            entries = "".join(
                f'<article><h2><a href="{path}">{title}</a></h2><p>{" ".join(text)[:230]}…</article>'
                for _, _, title, path, text in listed[start : start + 10]
            )
            older = f'<nav><a href="{root}page/{number + 1}/">Older</a></nav>'
            body = f"<h1>{name}</h1>{entries}{more}{older if start + 10 < len(listed) else ''}"
            if number == 1:
                pages[root] = modern(site, name, body)
            else:
                pages[f"{root}page/{number}/"] = modern(site, f"{name} – Page {number}", body)

    archive("/", "Latest", stories, f"<aside>{links(('/release', 'Mangroves'))}</aside>")
    for topic in _TOPICS:
        archive(f"/tag/{topic}/", topic, [story for story in stories if story[0] == topic])
    for story in stories:
        archive(f"/{story[1]:%Y/%m/%d}/", f"{story[1]:%B %d, %Y}", [story])
    pages["/release"] = release(site, "Reporters may call the newsdesk of Odalys on 555-0101.")
    return pages


def passports(chance, at):
    site = "Passport and Immigration Agency"
    services = {
        "lost": (
            "Lost or stolen passports",
            "Report a lost passport at once, at any police station.",
        ),
        "renew": (
            "Renew a passport",
            "Bring the old book and two photographs to any of our offices.",
        ),
        "visas": (
            "Visas for visitors",
            "Most visitors need a visa for a stay of over ninety days.",
        ),
    }
    pages = {
        f"/{name}": modern(site, title, f"<h1>{title}</h1><p>{text}")
        for name, (title, text) in services.items()
    }
    for year, fee in ((2015, 40), (2019, 55), (2026, 80)):
        pages[f"/notices/{year}"] = modern(
            site,
            "Passport fees",
            f'<h1>Passport fees</h1><p><time datetime="{year}-04-01">1 April {year}</time>'
            "<p>The minister has approved a new schedule of passport fees, which applies at every "
            "office and consulate from the first day of the coming month until further notice."
            f"<p>An adult's passport costs {fee} dollars, and a child's costs half of that sum.",
        )
    listed = [(path, services.get(path[1:], ["Notice"])[0]) for path in pages]
    pages["/"] = modern(
        site, "Home", f"<h1>Welcome</h1><p>We issue travel documents.{links(*listed)}"
    )
    return pages


def tax(chance, at):
    """An old ASP site: tables, no landmarks, a hit counter, and one page at many addresses."""

    def asp(title, body, frame=True):
        menu = '<a href="/Default.aspx">Home</a> | <a href="/Fees.aspx">Fees</a> | <a href="/careers">Careers</a>'
        start = f"<table><tr><td>{menu}</td></tr><tr><td>" if frame else ""
        return lambda: (
            f"<html><title>Tax Administration - {title}</title>{start}<h2>{title}</h2>{body}"
            + (f"</td></tr><tr><td>Visitors: {next(_visitors)}</td></tr></table>" if frame else "")
        )

    fees = (
        "<p>A certificate of compliance costs twelve dollars, and is ready within two working days."
        "<p>A stamped copy of an assessment costs four dollars at the counter, or nothing by post."
        "<p>Late filing is charged at one percent of the sum that is owed, for every month begun."
    )
    others = [
        ("/fees.aspx", "Schedule of charges"),
        ("/Fees.aspx?print=1", "Print"),
        (f"{at('www.tax')}/Fees.aspx", "Fees"),
        ("/Income.aspx", "Income tax"),
        ("/Forms.aspx", "Forms"),
        ("/Old.aspx", "Amnesty for arrears"),
        ("/Gone.aspx", "Customs tariff"),
    ]
    home = asp("Home", f"<p>We collect the island's revenue, and help you to file.{links(*others)}")
    form = '<tr><td>Application for a zero rating<td>2024<td><a href="/f17.pdf"><img src="/i.gif" alt="PDF"></a>'
    return {
        "/": home,
        "/Default.aspx": home,
        "/Fees.aspx": asp("Fees", fees),
        "/fees.aspx": asp("Fees", fees),
        "/Fees.aspx?print=1": asp("Fees", fees, frame=False),
        "/Income.aspx": asp(
            "Income tax", "<p>Everyone who earns over the threshold pays a quarter."
        ),
        "/Forms.aspx": asp("Forms", f"<p>Print a form and sign it in ink.<table>{form}</table>"),
        "/f17.pdf": pdf(
            "Exporters list their invoices overleaf", title="Layout 1", made="D:20240305"
        ),
        "/careers": asp("Careers", "<p>We are hiring auditors and cashiers."),
        None: asp("Error", "<p>The page you requested could not be found."),
    }


def tourism(chance, at):
    """Translations that state their language in three ways, and one description for every page."""
    site = "Tourism Board"
    head = '<meta name="description" content="Discover the sunniest archipelago of them all">'
    places = ("beaches", "waterfalls", "festivals", "diving", "hiking", "cuisine")
    pages = {
        f"/{place}": modern(
            site, place.title(), f"<h1>{place.title()}</h1><p>{sentence(chance, place)}", head
        )
        for place in places
    }
    translations = {
        "/es/beaches": ("Playas", "Las playas del norte son de arena blanca.", ' xml:lang="es"'),
        "/de-DE/beaches": ("Strände", "Weiße Strände, warme Buchten.", ""),
        "/plages": (
            "Plages",
            "Les plages sont ouvertes à tous, et elles ne sont jamais loin de la ville.",
            "",
        ),
    }
    for path, (title, text, lang) in translations.items():
        pages[path] = modern(site, title, f"<h1>{title}</h1><p>{text}", lang=lang)
    pages["/beaches"] += links(
        ("/es/beaches", "Español"), ("/de-DE/beaches", "Deutsch"), ("/plages", "Français")
    )
    pages["/hiking"] += links(("/diving", "<b>Next</b>Diving and snorkel…"))
    pages["/festivals"] += links(("/cuisine", "Section 10.3, “Cuisine”"))
    listed = links(*((f"/{place}", "More") for place in places if place != "cuisine"))
    pages["/"] = modern(site, "Home", f"<h1>Come and stay</h1><p>Plan your holiday here.{listed}")
    return pages


def ministry(site, jobs, contact):
    def build(chance, at):
        listed = links(("/release", "Mangrove planting"), ("/events?month=2026-01", "Events"))
        pages = {
            "/": modern(site, "Home", f"<h1>{site}</h1><p>{sentence(chance, 'yearly')}{listed}"),
            "/careers": careers(site, jobs),
            "/release": release(site, contact),
        }
        months = [date(2026 + n // 12, n % 12 + 1, 1) for n in range(15)]
        for month, following in zip(months, [*months[1:], months[0]], strict=True):
            name = f"Events in {month:%B %Y}"
            step = links((f"/events?month={following:%Y-%m}", "Next month"))
            pages[f"/events?month={month:%Y-%m}"] = modern(
                site, name, f"<h1>{name}</h1><p>Nothing is planned for this month.{step}"
            )
        name = "Events in June 2026"
        pages["/events?month=2026-06"] = modern(
            site,
            name,
            f"<h1>{name}</h1><p>A regatta for the staff of the {site}."
            + links(("/events?month=2026-07", "Next month")),
        )
        return pages

    return build


def portal(chance, at):
    site = "Government of Marlow"
    agencies = [
        (f"{at('tax')}/", "Revenue House"),
        (f"{at('passports')}/", "Passport and Immigration Agency"),
        (f"{at('archives')}/", "National archives"),
        ("/protected", "Land titles"),
        ("/release", "Mangroves"),
    ]
    intro = "<h1>Services</h1><p>Every department is listed below, alphabetically."
    return {
        "/": modern(
            site, "Home", f"<h1>{site}</h1><p>Start here.{links(('/services', 'Services'))}"
        ),
        "/services": modern(site, "Services", intro + links(*agencies)),
        "/release": release(site, "Send questions to Bartholomew in the Cabinet Office."),
        "/protected": "<title>Just a moment...</title><script src='/cf-chl/go.js'></script>",
    }


_BUILDERS = {
    "gov": portal,
    "news": news,
    "passports": passports,
    "tax": tax,
    "tourism": tourism,
    "health": ministry("Ministry of Health", "nurses", "Contact Perpetua at press@health.example."),
    "labour": ministry("Ministry of Labour", "inspectors", "Contact Ignatius on 555-0102."),
    "works": ministry("Ministry of Works", "surveyors", "Contact Thaddeus on 555-0103."),
    "archives": lambda *_: {
        None: "<title>Account Suspended</title><p>Contact your hosting provider."
    },
}


def address(site, name):
    return f"http://{name}.localhost:{site.server_port}"


def answer(request):
    """A `fallback` for tests.server.Site."""
    site = request.server
    if not hasattr(site, "government"):
        site.government = {
            name: build(random.Random(name), lambda host: address(site, host))
            for name, build in _BUILDERS.items()
        }
    pages = site.government[request.headers["Host"].removeprefix("www.").partition(".")[0]]
    if request.path == "/robots.txt":
        return Reply(404)
    found = pages.get(request.path) or pages.get(None, Reply(404))
    return found() if callable(found) else found


def make_workspace(site, folder):
    write(folder / "sites.txt", "".join(f"{address(site, name)}/\n" for name in HOSTS))
    write(
        folder / "homecrawl.toml",
        '[crawl]\ndocuments = true\nallow_private = ["127.0.0.0/8", "::1"]\n',
    )


def crawl_it(site, folder):
    make_workspace(site, folder)
    return api.crawl(dir=folder)


if __name__ == "__main__":
    make_workspace(server := Site(fallback=answer), Path(sys.argv[1]))
    print(f"Serving {address(server, 'gov')}/ for an hour.", flush=True)
    time.sleep(3600)
