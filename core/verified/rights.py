"""Who counts as an expert."""

from core.access.audience import Account
from core.gate.readers import Reader, is_admin
from core.settings.schema import Area, Settings


def areas_of(settings: Settings, reader: Reader) -> list[Area]:
    """Return the areas that name this person. Only a current employee has any."""
    areas = settings.experts.values() if reader.standing == "employee" else ()
    return [area for area in areas if not set(reader.names).isdisjoint(area.people)]


def is_expert_or_admin(settings: Settings, account: Account, reader: Reader) -> bool:
    return is_admin(settings, account, reader) or bool(areas_of(settings, reader))
