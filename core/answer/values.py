"""The numbers, dates and identifiers in a text, by value: "1,500", "1500.00" and "1.5k" are one number."""

import re
from decimal import Decimal

from core.language.identifiers import IDENTIFIER, LOWERED, ON_THE_LINE, RAISED, as_typed, identifiers

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ORDINALS = "zeroth first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
_WORDS = {word: n for n, word in enumerate(_SMALL.split())} | {w: 10 * n for n, w in enumerate(_TENS.split(), 2)}
_LOOSE = {word: n for n, word in enumerate(_ORDINALS.split())} | {"once": 1, "twice": 2, "both": 2, "dozen": 12}
_SCALES = {"hundred": 100, "thousand": 10**3, "k": 10**3, "million": 10**6, "billion": 10**9, "bn": 10**9}
_MONTHS = "january february march april may june july august september october november december"
_MONTH = "|".join(f"{name.title()}|{name[:3].title()}" for name in _MONTHS.split()) + "|Sept"
_WEEKDAY = re.compile(r"\b(mon|tues|wednes|thurs|fri|satur|sun)days?\b", re.IGNORECASE)
_DAY = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?\b"
_DATES = [
    re.compile(r"\b(?P<year>\d{4})-(?P<month>\d\d)-(?P<day>\d\d)\b"),
    re.compile(rf"\b{_DAY}\.? (?:of )?(?P<month>{_MONTH})\b(?:,? (?P<year>\d{{4}})\b)?"),
    re.compile(rf"\b(?P<month>{_MONTH})\.? (?:the )?{_DAY}(?:,? (?P<year>\d{{4}})\b)?"),
]
_MONTH_ALONE = re.compile(rf"(?<=\w )(?:{_MONTH})\b")
_DIGITS = r"\d{1,3}(?:[, \u00a0\u202f']\d{3})+(?!\d)(?:\.\d+)?|\d{1,3}(?:\.\d{3})+,\d+|\d+(?:[.,]\d+)?"
_SPELLED = rf"\b(?:(?:{_TENS.replace(' ', '|')})[- ](?:{'|'.join(_SMALL.split()[1:10])})|{'|'.join(_WORDS)})\b"
_NUMBER = re.compile(rf"({_DIGITS}|{_SPELLED})(?: ?({'|'.join(_SCALES)})\b)?", re.IGNORECASE)
_TIME = re.compile(r"\b(\d{1,2})(?::(\d\d))? ?([ap])\.?m\b\.?|\b(\d{1,2}):(\d\d)\b", re.IGNORECASE)
_PERIODS = "second|minute|hour|day|week|month|year"
_UNITS = {"$": "dollar", "usd": "dollar", "€": "euro", "eur": "euro", "£": "pound", "gbp": "pound", "%": "percent"}
_MEASURE = re.compile(
    rf"(?:(?P<before>[$€£]|\b(?:USD|EUR|GBP)) ?)?{_NUMBER.pattern}"
    r"(?:[ -]?(?:(?:working|business|calendar) )?"
    rf"(?P<after>[$€£%]|(?:{_PERIODS}|dollar|euro|pound|percent|USD|EUR|GBP)(?=s?\b)))?",
    re.IGNORECASE,
)
_POWER_OF_TEN = re.compile(rf"(?<![\w.,$€£])10(?:(⁻?[{RAISED}]{{1,2}})|\^(-?\d\d?))(?![\d{RAISED}])")
_SHIFTED = re.compile(rf"⁻?[{RAISED}{LOWERED}]+(?:,[{RAISED}]+)*")


def are_stated(claim: str, source: str) -> bool:
    """Tell whether the source has each value of the claim, in the same unit: 28 days are not 28 weeks."""
    given = _units(source)
    return claimed(claim) <= stated(source) and all(
        "" in given.get(number, {""}) or units - {""} <= given[number] for number, units in _units(claim).items()
    )


def measure_differently(one: str, other: str) -> bool:
    """Tell whether two texts give amounts in a common unit, and agree on no amount."""
    ours, theirs = (
        {(number, unit) for number, units in _units(text).items() for unit in units if unit} for text in (one, other)
    )
    return ours.isdisjoint(theirs) and not {unit for _, unit in ours}.isdisjoint(unit for _, unit in theirs)


def claimed(text: str) -> set[str]:
    """Return the values that a source must state for this text to be true. "One" is too often no number."""
    bare_one = rf"\bone\b(?! (?:hundred|thousand|million|billion|{_PERIODS}))(?<!ty-one)"
    return _values(re.sub(bare_one, "", _without_marks(_with_powers(text)), flags=re.I))[0]


def stated(text: str) -> set[str]:
    """Return every value that this text could be the source of, reading words such as "twice" as numbers too."""
    loose = {str(_LOOSE[word]) for word in re.findall(r"[a-z]+", text.lower()) if word in _LOOSE}
    # "10²" is a hundred, or ten with a footnote mark.
    for reading in {text, _with_powers(text)}:
        loose = loose.union(*_values(_without_marks(reading)))
    return loose


def _with_powers(text: str) -> str:
    """Return the text with each power of ten written out: 10000 for 10⁴ or 10^4."""

    def written_out(power: re.Match[str]) -> str:
        exponent = (power[1] or power[2]).translate(ON_THE_LINE).replace("⁻", "-")
        return f"{Decimal(10) ** int(exponent):f}"

    return _POWER_OF_TEN.sub(written_out, text)


def _without_marks(text: str) -> str:
    """Return the text without footnote marks, so that "45¹ days" is 45 days."""
    return _SHIFTED.sub(lambda mark: ";" if mark.string[mark.end() : mark.end() + 1].isalnum() else "", as_typed(text))


def _units(text: str) -> dict[str, set[str]]:
    """Return the units that each number in the text has. "" stands for none."""
    units: dict[str, set[str]] = {}
    for before, figure, scale, after in _MEASURE.findall(_without_marks(text)):
        unit = (before or after).lower()
        units.setdefault(_number(figure, scale), set()).add(_UNITS.get(unit, unit))
    return units


def _values(text: str) -> tuple[set[str], set[str]]:
    """Return the text's values, and the parts that they are made of, such as the month of a date."""
    whole = {"".join(parts) for parts in identifiers(text)} | {f"{day.lower()}day" for day in _WEEKDAY.findall(text)}
    parts = {_number(*found) for found in _NUMBER.findall(text)}
    text = IDENTIFIER.sub(lambda match: " " if identifiers(match[0]) else match[0], text)

    def take_date(date: re.Match[str]) -> str:
        month = _month(date["month"])
        whole.add(f"{month} day {int(date['day'])}")
        parts.add(month)
        return f" ; {date['year'] or ''} ; "

    def take_time(time: re.Match[str]) -> str:
        hour = int(time[1]) % 12 + 12 * (time[3].lower() == "p") if time[3] else int(time[4])
        whole.add(f"{hour}:{time[2] or time[5] or '00'}")
        # Without "am" or "pm", 2:30 may be in the afternoon.
        if time[4] and 0 < hour < 12 and time[4][0] != "0":
            parts.add(f"{hour + 12}:{time[5]}")
        return " ; "

    for pattern in _DATES:
        text = pattern.sub(take_date, text)
    text = _TIME.sub(take_time, text)
    whole.update(map(_month, _MONTH_ALONE.findall(text)))
    parts.update(map(_month, re.findall(rf"\b(?:{_MONTH})\b", text)))
    return whole | {_number(*found) for found in _NUMBER.findall(text)}, parts


def _month(name: str) -> str:
    """Return a month's name or number in one spelling, such as "month 3"."""
    return f"month {int(name) if name.isdigit() else [m[:3] for m in _MONTHS.split()].index(name[:3].lower()) + 1}"


def _number(figure: str, scale: str) -> str:
    """Return a number in digits or words, with a scale such as "k", in one spelling, such as "1500"."""
    if figure[0].isalpha():
        value = Decimal(sum(_WORDS.get(word, 0) for word in re.split(r"[- ]", figure.lower())))
    elif re.fullmatch(r"[\d.]+,\d{1,2}|0,\d+|[\d.]+\.\d+,\d+", figure):
        value = Decimal(figure.replace(".", "").replace(",", "."))
    else:
        value = Decimal(re.sub(r"[^\d.]", "", figure))
    # Codes and phone numbers may be longer than Decimal's arithmetic is exact.
    digits = f"{value * _SCALES.get(scale.lower(), 1) if scale else value:f}"
    return digits.rstrip("0").rstrip(".") if "." in digits else digits
