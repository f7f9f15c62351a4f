// Written by tools/bundle_page.py. Change these in the Python modules.

// homecrawl.site_format
export const VERSION = 2;
export const MANIFEST = "homecrawl.json";
export const OFFLINE_MANIFEST = "homecrawl-manifest.js";
export const OFFLINE_CALLBACK = "homecrawlFile";
export const FOLDER_ROOT = "https://-/";
export const WORDS = "w";
export const SEQUENCES = "p";
export const TEXT = "t";
export const SPELLING = "s";
export const FIELD = "f";
export const DIRECTORY = "d";
export const SLOTS = "n";
export const ADDRESSES = "u";
export const VARIANTS = "g";
export const CHANGES = "x";
export const SLOT_BITS = 4;
export const BLOCK_BITS = 10;
export const SITE_FIELD = "site";
export const CRAWLER_FIELD = "crawler";
export const LANGUAGE_FIELD = "lang";
export const ALIAS = "\t";
export const EQUIVALENT = "\t=";
export const SECONDARY_MARK = "\u0002";

// homecrawl.words
export const LONGEST = 64;
export const MARKS = "\u00ad\u0300-\u036f\u0483-\u0489\u0591-\u05bd\u05c1\u05c2\u064b-\u065f\u0670\u0900-\u0963\u0966-\u0dff\u200c\u200d";
export const DENSE = "\u0e01-\u0e4e\u0e81-\u0ece\u1000-\u103f\u1780-\u17d3\u3005\u3041-\u309a\u30a1-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7a3\uf900-\ufaff\uff66-\uff9f\ud840\udc00-\ud87f\udfff";
export const ACCENTS = "\u00ad\u0300-\u036f\u0591-\u05c2\u0640\u064b-\u065f\u0670\u200c\u200d";
export const PLAIN = {"\u00df": "ss", "\u00e6": "ae", "\u0153": "oe", "\u00f8": "o", "\u0111": "d", "\u0142": "l", "\u0131": "i", "\u03c2": "\u03c3"};
export const JOINERS = "-_.'\u2019:,\u2010\u2011";
export const THOUSANDS = ",(?<=[0-9],)(?=[0-9]{3}(?![0-9]))";
export const PAIR_SEED = 461845907;
export const NAME_SEED = 1540483477;
export const FIELD_SEED = 625341585;
export const MULTIPLIER = 2654435761;

// homecrawl.search.constants
export const MOST_CHARACTERS = 1000;
export const MOST_WORDS = 32;
export const MOST_WANTS = 40;
export const LONGEST_DENSE_WORD = 4;
export const SITE_PATTERN = "=?(?:https?://)?(?:www\\.|\\*?\\.)?([^/]*)(.*)";
export const NUMBER_PATTERN = "-?[0-9]*\\.?[0-9]+(?:e[-+]?[0-9]+)?";
export const DATE_PATTERN = "[0-9]{4}(?:[-/][0-9]{1,2}){0,2}";
export const NUMBER_EXAMPLES = "15, <20 or 10..20";
export const DATE_EXAMPLES = "2024-05 or 2020..2024";
export const SHORTEST_PREFIX = 3;
export const SHORTEST_STEM = 3;
export const SHORTEST_CORRECTED = 4;
export const TWO_SLIPS_FROM = 8;
export const MOST_EQUIVALENTS = 3;
export const TAIL_BYTES = 32000;
export const PREFIX_SHARDS = 2;
export const COMPLETIONS = 40;
export const BUDGET_GROWTH = 4;
export const RESULTS_PER_BUDGET = 100;
export const CONTENDERS = 20;
export const ALWAYS_CHECKED = 20;
export const VARIANT_WORDS = 90;
export const VARIANT_SCORE = 33;
export const FOREIGN_PERCENT = 25;
export const HOST_PLACES = 10;
export const HOST_PERCENTS = [100, 92, 80, 70, 65, 60];
export const MOST_FACET_VALUES = 50;
export const SNIPPET_LENGTH = 200;
export const LEAD_IN = 60;
export const PROSE = 50;
export const LAST_WORD_ROOM = 20;
export const BREAK_ROOM = 30;
export const LINES_TRIED = 30;
export const SPANS_TRIED = 50;
export const MINOR_WORD = 6;
export const MOST_SECTIONS = 3;
export const SECTION_PLACES = 3;
export const SECTION_PERCENT = 66;
