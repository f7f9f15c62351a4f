"""The constants of the query algorithm. The page gets them from here (tools/bundle_page.py)."""

# A query.
MOST_CHARACTERS, MOST_WORDS = 1000, 32
MOST_WANTS = 40  # words, after compounds have been taken apart
LONGEST_DENSE_WORD = 4  # more CJK characters in a row are a sentence, not a word

# The values of filters.
SITE_PATTERN = r"=?(?:https?://)?(?:www\.|\*?\.)?([^/]*)(.*)"
NUMBER_PATTERN = r"-?[0-9]*\.?[0-9]+(?:e[-+]?[0-9]+)?"
DATE_PATTERN = r"[0-9]{4}(?:[-/][0-9]{1,2}){0,2}"
NUMBER_EXAMPLES, DATE_EXAMPLES = "15, <20 or 10..20", "2024-05 or 2020..2024"

# Finding words.
SHORTEST_PREFIX = 3  # for a word that is also known as it stands
SHORTEST_PART = 4  # of a compound, or of a code without its letters
SENTENCE_WORDS = 5
NAME_WORDS = 3  # so few, without the filler words, are more likely one name than a sentence
SEMITIC_SCRIPTS = "\u0590"  # start here. Their words are marked with what is attached to them
# A word on so few pages is also looked up as a slip for one on 2 ** LIKELIER times as many.
RARE_PAGES, LIKELIER, SHORTEST_SUSPECT = 3, 3, 5
SHORTEST_CORRECTED, TWO_SLIPS_FROM = 4, 8
MOST_EQUIVALENTS = 3  # learnt ones, for each phrase

# The budget of a first attempt. It grows until the list of results is full or has truly ended.
TAIL_BYTES, PREFIX_SHARDS, COMPLETIONS = 32_000, 2, 40
BUDGET_GROWTH = 4
RESULTS_PER_BUDGET = 100  # so that showing more does not reorder the first hundred
CONTENDERS = 20  # leading pages whose tail chunks are read first
ALWAYS_CHECKED = 20  # this few candidates for a phrase are all checked, for an exact count

# Order. A variant stands for its group only if it has these percentages of the best one's.
VARIANT_WORDS, VARIANT_SCORE = 90, 33
FOREIGN_PERCENT = 25  # of the score, for a group that matches only in an unwanted language
# In the first places: how much of a score counts, by the number of results above from its host.
HOST_PLACES, HOST_PERCENTS = 10, (100, 92, 80, 70, 65, 60)
MOST_FACET_VALUES = 50

# Snippets, in characters.
SNIPPET_LENGTH, LEAD_IN, PROSE = 200, 60, 50
LAST_WORD_ROOM, BREAK_ROOM = 20, 30  # before a snippet's end: after a match, and to find a space
LINES_TRIED, SPANS_TRIED = 30, 50
MINOR_WORD = 6  # in a longer query, a word this many times lighter than the heaviest is not marked
MOST_SECTIONS = 3
SECTION_PLACES = 3  # for the first results, further text blocks are fetched to find sections
SECTION_PERCENT = 66  # of the query's weight, which a further section must match
