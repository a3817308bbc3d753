"""Reading a message as people type it: what is asked, in how many parts, and what kind of answer it wants.

The patterns know English. A message in another language is searched whole, as one question.
"""

import re
from enum import Enum, auto

from core.language.terms import words
from core.language.text import one_line

_QUESTION_WORD = r"(?:how|what|when|where|which|who|whom|whose|why)(?:'s)?"
_AUXILIARY = r"(?:am|is|are|was|were|do|does|did|can|could|may|must|should|will|would|have|has)"
_INVERTED = rf"{_AUXILIARY} (?:i|we|you|they|he|she|it|there|someone|the|my|our|that|this|a|an)"
_ASKS = re.compile(rf"(?:(?:and|also|so|but|then),? )?(?:{_QUESTION_WORD}|{_AUXILIARY})\b")
_ASKS_FURTHER_ON = re.compile(
    rf"(?:[,:;]| -) (?=(?:so |but )?(?:how|what|where|who|which \w+ (?:\w+ )?{_INVERTED}|{_INVERTED})\b)"
    rf"| (?=how (?:much|many|long|often)\b|(?:how|what|when|where|who) {_AUXILIARY} (?:i|we)\b)"
)
_WHOLE_QUESTION = re.compile(rf"{_QUESTION_WORD}(?:(?<='s)| {_AUXILIARY}) ")
_YES_OR_NO = re.compile(rf"(?:(?:and|so|but) )?(?:{_AUXILIARY}|ok|okay)\b(?! (?:you|anyone|someone)\b)")
_NEXT_PART = re.compile(
    rf",? (?:and|also|plus)(?: also)?,? (?=(?:{_QUESTION_WORD}|{_INVERTED})\b)|, and (?={_AUXILIARY} )"
)
_ASKS_INSIDE = re.compile(rf"\b(?:(?:what|which) \w+ {_AUXILIARY}|who \w+s|{_AUXILIARY} (?:i|we))\b")
_SENTENCE_END = re.compile(r"(?<!\bvs\.)(?<!\b[a-z]\.)(?<=[.?!]) ")
_JOINING_WORD = re.compile(r"^(?:(?:and|also|plus),? )+")

_EMOJI = re.compile(r"(?<![\w:]):[a-z+][\w+-]*:(?![\w:])|[\U0001f000-\U0001faff\u2600-\u27bf\ufe0f\u200d]")
_LIST_MARKER = re.compile(r"^(?:[-*\u2022]|\(?\d[.)]) ", re.MULTILINE)
_WITHOUT_APOSTROPHE = re.compile(
    r"\b(?:(?:what|where|who|how|when|that|there)(?=s\b)|i(?=ve\b|m\b)|(?:you|they)(?=re\b)"
    r"|(?:don|doesn|didn|isn|aren|wasn|hasn|haven|can|won|shouldn)(?=t\b))"
)
_LOG_NOISE = re.compile(
    r"\[?\b\d{1,4}[-/]\d\d?[-/]\d{1,4}[t ]\d\d?:\d\d:\d\d[\d.,:]*(?:z|[+-]\d\d:?\d\d| [a-z]{1,3}t\b| utc\b)?\]?:?"
    r"|\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b|\b[\da-f]{16,}\b|`{3}"
)
_ROUTINE_LOG_LINE = re.compile(
    r"at [\w$.<>/]+ ?\(.*\)$|at \S+:\d+$|file \".*\", line \d+|\.\.\. \d+ more$|traceback \("
    r"|\W*(?:info|debug|trace)(?:\s*[\[\]|]|\s+[\w$]+[.:]\S)"
)
_OPENING = re.compile(
    r"(?:(?:hi+|hello|hey+|hiya|good (?:morning|afternoon|evening))"
    r"(?: \w+(?= ?[,!.:])| (?:all|there|team|everyone|folks))?(?![\w-])"
    r"|(?:got it|thanks|thank you|thx|cheers|makes sense|btw|by the way|ugh|hmm+|oh|ah|ok|okay)(?! to\b)(?![\w-])"
    r"|(?:cool|great|nice|perfect|awesome|morning|sorry|two (?:things|questions))(?= ?[,!.:])"
    r"|(?:quick|dumb|silly|stupid|newbie) (?:question|q|one)\b(?:,? but\b)?|(?:does )?anyone know(?= \w))[ ,!.:-]*"
)
_CLOSING = re.compile(
    r"(?<=[.?!,]) (?:(?:many )?thanks|thank you|thx|tia|cheers)(?: (?:in advance|a lot|so much|all))?\W*$"
)
_NEW_SUBJECT = re.compile(
    r"(?:(?:totally |completely )?unrelated(?: question)?|separately|switching (?:gears|topics)"
    r"|(?:on )?(?:a )?(?:different|separate|new) (?:question|topic|subject|note|thing)"
    r"|changing (?:the )?(?:subject|topics?))"
    r"(?: ?[,:.-] ?(?:but )?| but )"
)

_SUMMARY = re.compile(
    r"(?:(?:can|could|would) you |please |pls )*(?:(?<!\bto )(?:summari[sz]e|sum up)|tl;?dr(?: on| of| for|:)?"
    r"|(?:give me|i need|can i get|what's|what is|what are|^) ?(?:an? |the )?(?:quick |short |brief |high[- ]level )?"
    r"(?:summary|overview|run-?down|gist|short version|big picture|basics|highlights|recap|(?:key|main) points)"
    r" (?:of|on|for|about|from))(?: for me)? "
)
_BROAD = re.compile(
    r"\bwhat(?: are|'s| is) (?:the|our) (?:\w+ )?(?:rules|guidelines|guidance|stance|approach)\b"
    r"|\b(?:short version|in short|tl;?dr)$|^(?!wh|how\b)[\w ]+ overview$|\bin a nutshell\b"
    r"|\btell me about\b|\bexplain\b"
    r"|\bdo'?s and don'?ts\b|\bhow does .{1,40} work$|\bhow (?:is|are) .{1,40} (?:meant|supposed) to work\b"
)
_PLURAL = r"\w+[^\W\disu]s(?<!does)"
_SEVERAL = re.compile(
    rf"\b(?:what|which) (?:(?:kinds|sorts|types) of|paperwork|(?:\w+ )?{_PLURAL} (?:do|does|are|should|must|can))\b"
    r"|\bwhat (?:all|(?:sort|kind) of (?:stuff|things))\b|\bwhat (?:does|do) .{1,40} (?:involve|entail|look like)$"
    r"|\bwhat are (?:the|my|our) (?:\w+ ){0,2}(?:ways|options|rights|stages|phases|types|kinds)\b"
    rf"|^what are (?:the|my|our) (?:\w+ ){{0,2}}{_PLURAL}$"
    r"|\b(?:pros and cons|downsides|advantages of|any advice|difference between)\b"
    r"|\bwhat (?:do|should) (?:i|we) (?:bring|cover|include|prepare|take)\b"
    r"|\bwhat(?:'s| is) expected\b|\bwhat does an? .{1,40} do$|\bwho(?:'s| is| are)? (?:eligible|qualifies)\b"
    r"|^(?!(?:who|when|where|how (?:much|many|long))\b).*"
    r"\b(?:etiquette|tips|best practices|checklist|requirements|criteria|responsibilities)\b"
)
_STEPS = re.compile(
    r"\bhow (?:do|can|should|would|could) (?:i|we|you|one)\b|\bhow to\b|\bsteps\b|\bprocess (?:for|to|when|if)\b"
    r"|\bhow (?:do|can) (?:they|he|she)\b|\bhow can an? |\bwhere do i start\b"
    r"|\b(?:best|easiest|right|safe|safest) way to\b"
    r"|\b(?:what(?:'s| is) the process|how)$"
    r"|\bwalk me through\b|\bwhat (?:do|should) (?:i|we) (?:do|try|need|have to)\b|\bwhat now\b|\binstructions\b"
    r"|\b(?:way|help me) .{0,20}\b(?:set ?up|install|configure)\b"
    r"|^(?:set(?:ting)? up|install(?:ing)?|configure|(?:log|sign)(?:ging|ing)? (?:in ?to|up for)|apply(?:ing)? for) "
    r"|^(?:(?:i )?need to )?(?:add|cancel|create|delete|remove|reset|submit|(?:change|update) (?:my|an?|the)) "
)
_HOW_TO_REACH = re.compile(r"\bhow (?:do|can) (?:i|we) (?:reach(?! (?:my|our|a)\b)|contact|get (?:in touch|hold of))\b")
_TROUBLE = re.compile(r"error|exception\b|\bfail|\bdenied\b|\bunable to\b|\bfatal\b|\bnot working\b|\bcrash")
_ASKS_WHO = re.compile(r"^who\b|[,.] who\b[^,.]*$")
_CONTACT = re.compile(r"\b(?:who|whom|where|link|url|form|which (?:channel|email|team)|contact)\b")
_AMOUNT = re.compile(
    r"\bhow (?:much|many|long|often|soon|far|fast|quickly|big|early|old)\b|\bwhen\b"
    r"|\b(?:limit|max|maximum|minimum|deadline|cut-?off|budget)\b"
    r"|\bthe (?:longest|earliest|most(?= (?:\w+ ){0,2}(?:i|we) ))\b"
)

_MAX_PARTS = 3
_MAX_WORDS_WITH_PARTS = 50
_MAX_WORDS_TO_READ = 60
_WORDS_OF_A_REPORT = 35
_WORDS_IN_A_WHOLE_QUESTION = 2


class Need(Enum):
    """The kind of answer that a question wants."""

    FACT = auto()
    AMOUNT = auto()
    CONTACT = auto()
    """A person, a place or a link."""
    STEPS = auto()
    LIST = auto()
    """Several things, such as the documents to bring."""
    SUMMARY = auto()

    @property
    def is_long(self) -> bool:
        return self in (Need.STEPS, Need.LIST, Need.SUMMARY)


def tidy(text: str, language: str) -> str:
    """Return a message on one line and in lower case, without what has no bearing on the answer.

    That is greetings, thanks, emoji, the closing punctuation, repeated lines, and the routine of a pasted log.
    """
    kept: dict[str, str] = {}
    # People end a sentence with an emoji as they would with a full stop.
    for typed in _EMOJI.sub("\n", _LIST_MARKER.sub("", text.lower())).splitlines():
        line = one_line(_LOG_NOISE.sub(" ", typed))
        if any(map(str.isalnum, line)) and not _ROUTINE_LOG_LINE.match(line.rstrip("?")):
            kept.setdefault(line.rstrip("?!. "), line if line[-1] in ".?!:,;" else f"{line}.")
    line = _CLOSING.sub("", " ".join(kept.values()).replace("\u2019", "'"))
    if language == "en":
        line = _WITHOUT_APOSTROPHE.sub(r"\g<0>'", line)
    line = line.rstrip("?!. \uff1f\u061f") + "."
    while (opening := _OPENING.match(line)) and opening.end() < len(line):
        line = line[opening.end() :]
    return line.removesuffix(".").lstrip("¿") or one_line(text.lower()).rstrip("?")


def after_change_of_subject(question: str) -> str | None:
    """Return what follows an opening such as "unrelated, but", or None if the tidied question has no such opening."""
    found = _NEW_SUBJECT.match(question)
    return question[found.end() :] if found and found.end() < len(question) else None


def is_whole_question(question: str) -> bool:
    """Tell whether a question opens as one that names its subject does: "what is", "where do", "who's"."""
    return _WHOLE_QUESTION.match(question.lower()) is not None


def wants_yes_or_no(question: str) -> bool:
    """Tell whether what a tidied question asks opens as "can I" or "is it" do."""
    return _YES_OR_NO.match(focus_of(question.lower(), "en")) is not None


def parts_of(text: str, language: str) -> list[str]:
    """Split a message into the things that it asks, each tidied. A remark stays with the part that it precedes.

    A report of a problem, which is long or has a title, is one question however many question marks it has.
    """
    question = tidy(text, language)
    has_title = "\n\n" in text.strip() and not _LIST_MARKER.search(text)
    if language != "en" or has_title or len(question.split()) > _MAX_WORDS_WITH_PARTS:
        return [question]
    parts: list[str] = []
    remarks: list[str] = []
    for sentence in _SENTENCE_END.split(question):
        first, *others = _NEXT_PART.split(sentence)
        is_added = bool(parts and _JOINING_WORD.match(sentence))
        if not (is_added or _asking_clause(first) or (others and _ASKS_INSIDE.search(first))):
            remarks.append(sentence)
        elif parts and not is_added and _repeats(first, parts[-1]):
            parts[-1], remarks = " ".join([parts[-1], *remarks, sentence]), []
        else:
            parts, remarks = [*parts, " ".join([*remarks, _JOINING_WORD.sub("", first)]), *others], []
    if not 1 < len(parts) <= _MAX_PARTS or not all(words(focus_of(part, "en"), "en") for part in parts):
        return [question]
    parts[-1] = " ".join([parts[-1], *remarks])
    return [part.rstrip("?!., ") for part in parts]


def focus_of(question: str, language: str) -> str:
    """Return the clauses of a tidied question that ask, without the story around them, or all if none stands out."""
    clauses = filter(None, map(_asking_clause, _SENTENCE_END.split(question)))
    asking = " ".join(clauses).rstrip("?")
    return asking if len(words(asking, language)) >= _WORDS_IN_A_WHOLE_QUESTION else question


def shortened(question: str) -> str:
    """Return as much of a long question as the models read well: its opening, what it asks, and what went wrong."""
    if len(question.split()) <= _MAX_WORDS_TO_READ:
        return question
    sentences = _SENTENCE_END.split(question)

    def importance(place: int) -> tuple[bool, bool, bool]:
        sentence = sentences[place].lower()
        return place == 0, bool(_asking_clause(sentence)), bool(_TROUBLE.search(sentence))

    kept: dict[int, list[str]] = {}
    room = _MAX_WORDS_TO_READ
    for place in sorted(range(len(sentences)), key=importance, reverse=True):
        kept[place] = sentences[place].split()[: min(room, _MAX_WORDS_TO_READ // 2)]
        room -= len(kept[place])
    return " ".join(word for place in sorted(kept) for word in kept[place])


def need_of(question: str) -> Need:
    """Return the kind of answer that a tidied question wants."""
    question = question.lower()
    if _SUMMARY.search(question) or _BROAD.search(question):
        return Need.SUMMARY
    asking = focus_of(question, "en")
    if _HOW_TO_REACH.search(asking):
        return Need.CONTACT
    asks_who = _ASKS_WHO.search(asking)
    is_trouble = _TROUBLE.search(question) and not asks_who
    if _STEPS.search(question) or is_trouble or len(question.split()) > _WORDS_OF_A_REPORT:
        return Need.STEPS
    if _SEVERAL.search(asking):
        return Need.LIST
    if _AMOUNT.search(asking) and not asks_who:
        return Need.AMOUNT
    return Need.CONTACT if _CONTACT.search(asking) else Need.FACT


def without_request_for_summary(question: str) -> str:
    """Return a tidied question without words such as "give me an overview of", which no document repeats."""
    return _SUMMARY.sub("", question, count=1).strip() or question


def _asking_clause(sentence: str) -> str:
    """Return the part of a sentence that asks something, or "" if it is a remark."""
    lower = sentence.lower()
    if _ASKS.match(lower):
        return sentence
    if found := _ASKS_FURTHER_ON.search(lower):
        return sentence[found.end() :]
    return sentence if sentence.endswith("?") else ""


def _repeats(clause: str, earlier: str) -> bool:
    """Tell whether a clause only asks the earlier one again: most of its words are there, or it has next to none."""
    own, before = set(words(clause, "en")), set(words(earlier, "en"))
    return len(own) < _WORDS_IN_A_WHOLE_QUESTION or 2 * len(own & before) >= len(own)
