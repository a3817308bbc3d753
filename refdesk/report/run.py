"""The page that `refdesk report` writes. It holds no script, and loads nothing."""

import math
from dataclasses import dataclass
from datetime import UTC, date, datetime

from jinja2 import Environment, PackageLoader, StrictUndefined

from core.audit.fetches import Fetches
from core.audit.gaps import CROWD, GROUPED, Gaps
from core.audit.llm_usage import LlmUsage
from core.audit.usage import Tally, Usage
from core.documents.document import Document
from core.language.wording import count, people

_MAX_COLUMNS = 62
_GRIDLINES = 4


@dataclass(frozen=True)
class Column:
    """One column of the chart: a run of days, and their questions."""

    first: date
    last: date
    tally: Tally


def render_page(
    organization: str,
    used: Usage,
    found: Gaps,
    unreadable: list[tuple[Document, str]],
    llm: LlmUsage | None,
    fetches: Fetches,
) -> str:
    """Return the HTML of the report."""
    templates = Environment(
        loader=PackageLoader("refdesk.report", ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"counted": count, "people": people, "number": "{:,}".format, "percent": "{:.0%}".format}
    templates.filters["day"] = lambda day: f"{day.day} {day:%b %Y}"
    days = list(used.days)
    width = next((width for width in (1, 7, 30) if len(days) <= width * _MAX_COLUMNS), 90)
    # Counted from the end, so that only the oldest column may cover fewer days.
    spans = [days[max(end - width, 0) : end] for end in reversed(range(len(days), 0, -width))]
    columns = [Column(span[0], span[-1], sum((used.days[day] for day in span), Tally())) for span in spans]
    return templates.get_template("page.html").render(
        organization=organization,
        written=datetime.now(UTC),
        used=used,
        total=used.total,
        width=width,
        columns=columns,
        ticks=_ticks(max(column.tally.questions for column in columns)),
        gaps=found,
        unreadable=unreadable,
        llm=llm,
        fetches=fetches,
        crowd=CROWD,
        grouped=GROUPED,
    )


def _ticks(highest: int) -> range:
    """Return the values of the chart's gridlines: round numbers from 0 to at least `highest`."""
    steps = (digit * 10**power for power in range(10) for digit in (1, 2, 5))
    step = next(step for step in steps if step * _GRIDLINES >= highest)
    return range(0, step * math.ceil(max(highest, 1) / step) + 1, step)
