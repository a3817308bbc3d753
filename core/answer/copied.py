"""Whether a written sentence or piece of code is copied from a passage, and still means there what it means here."""

import re
from collections.abc import Sequence

from core.answer.draft import Sentence
from core.documents.passage import Passage
from core.documents.structure import Kind
from core.language.cues import has_denial
from core.language.text import one_line, sentences

_CONDITION = re.compile(r"\b(?:if|unless|when|only|except)\b", re.IGNORECASE)


def lead_in_of_copy(claim: Sentence, passage: Passage, language: str) -> str | None:
    """Return what introduces the sentence, line or heading that the claim copies: "" if nothing, None if no copy."""
    wanted, heading = plain_words(claim.text), passage.section.rpartition(" > ")[2]
    # Splitting every passage into sentences would take long.
    if wanted not in plain_words(passage.in_context()):
        return None
    if wanted == plain_words(heading):
        return ""
    lead_ins, found = {-1: heading}, []
    for line in passage.lines:
        text = passage.text[line.start : line.end]
        parts = sentences(text, language) or [text]
        depth = line.depth + 1 if line.kind is Kind.LIST else 0
        above = lead_ins[max(level for level in lead_ins if level < depth)]
        if not depth:
            above = previous if (previous := lead_ins.get(0, "")).endswith(":") and len(lead_ins) == 2 else ""
        if wanted in map(plain_words, (text, *parts)):
            found.append(above)
        lead_ins = {level: each for level, each in lead_ins.items() if level < depth} | {depth: parts[-1]}
    return next((each for each in found if plain_words(each) == plain_words(claim.lead_in)), next(iter(found), None))


def keeps_its_meaning(claim: Sentence, lead_in: str, before: Sequence[Sentence]) -> bool:
    """Tell whether a copy can do without its passage's lead-in, or has it too. `before` are the claims before it."""
    if plain_words(lead_in) == plain_words(claim.lead_in):
        return True
    if claim.is_bare and claim.lead_in:
        return False
    is_said = not claim.lead_in and any(plain_words(lead_in) == plain_words(other.text) for other in before[-1:])
    return is_said or not (has_denial(lead_in) or has_denial(claim.lead_in) or _CONDITION.search(lead_in))


def plain_words(sentence: str) -> str:
    """Return a sentence's words in lower case, without its list marker and punctuation."""
    return " ".join(re.findall(r"\w+|[?<>≤≥=]", re.sub(r"^\W*(?:step )?\d{1,2}[.):] ", "", sentence.casefold())))


def has_code(passages: Sequence[Passage], code: str) -> bool:
    """Tell whether each line of the code is a whole line of code in the passages, or stands in their prose.

    A command without its last option may do something else entirely.
    """
    commands: set[str] = set()
    prose = []
    for passage in passages:
        for line in passage.lines:
            text = one_line(passage.text[line.start : line.end])
            if line.kind is Kind.CODE:
                commands.update((text, text.removeprefix("$ ")))
            else:
                prose.append(text)
    for wanted in filter(None, map(one_line, code.split("\n"))):
        if wanted not in commands and not re.search(rf"(?<!\S){re.escape(wanted)}[.,;]?(?!\S| -)", "\n".join(prose)):
            return False
    return True
