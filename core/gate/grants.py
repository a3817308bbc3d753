"""The accesses whose grants admit a set of readers. The latest results are kept until a grant changes or expires."""

import json
import threading
from collections import defaultdict
from collections.abc import Collection, Hashable, Sequence
from typing import Any

from core.db.database import Connection, array_of
from core.gate.readers import SQL

_FEW_READERS = 3
# A query carries a character for each reader and principal, so its size grows with the square of this.
_READERS_AT_ONCE = 1024
_KEPT = 16

_kept: dict[Hashable, frozenset[int]] = {}
_lock = threading.Lock()


def granted_to_all(connection: Connection, holdings: Sequence[frozenset[str]]) -> frozenset[int]:
    """Return the accesses that admit each of these sets of principals, of which there must be at least one.

    One answer passes the gate several times. So a result is used again if the principals are the same, and the
    snapshot has the same stamps on the grants and the same next expiry. Nothing else goes into it.
    """
    [state] = connection.execute(SQL["grant_state"])
    if not (state.in_snapshot and state.stamps):
        return _evaluate(connection, holdings)
    inputs = (tuple(state.stamps), state.next_expiry, frozenset(holdings))
    with _lock:
        accesses = _kept.get(inputs)
    if accesses is None:
        accesses = _evaluate(connection, holdings)
    with _lock:
        # The dictionary is in order of use, so the first is the one to forget.
        _kept.pop(inputs, None)
        _kept[inputs] = accesses
        if len(_kept) > _KEPT:
            del _kept[next(iter(_kept))]
    return accesses


def read_accesses(connection: Connection, query: str, **parameters: Any) -> frozenset[int]:
    """Run a query of gate.sql that gives an array of accesses."""
    return frozenset(connection.execute(SQL[query], parameters, binary=True).fetchall()[0].accesses)


def _evaluate(connection: Connection, holdings: Sequence[frozenset[str]]) -> frozenset[int]:
    """Apply the rule of gate.sql to each of these sets of principals, and return what all of them may read."""
    # The driver is slow to convert a long list.
    lists = [json.dumps([*held]) for held in holdings[:_FEW_READERS]]
    first = (read_accesses(connection, "admitting_one", principals=each) for each in lists)
    left = frozenset.intersection(*first)
    # A few readers leave few accesses. Only their grants matter for the others, most of whom are then alike.
    if others := holdings[_FEW_READERS:]:
        granted = {row.principal for row in connection.execute(SQL["granted"], {"accesses": array_of(left)})}
        distinct = list({held & granted for held in others})
        for start in range(0, len(distinct), _READERS_AT_ONCE):
            left &= _admitting_many(connection, distinct[start : start + _READERS_AT_ONCE])
    return left


def _admitting_many(connection: Connection, holdings: Collection[frozenset[str]]) -> frozenset[int]:
    """Return the accesses that admit each of these sets of principals, in one query."""
    holders: dict[str, int] = defaultdict(int)
    for number, principals in enumerate(holdings):
        for principal in principals:
            holders[principal] |= 1 << number
    bits = [f"{each:0{len(holdings)}b}" for each in holders.values()]
    return read_accesses(connection, "admitting_many", principals=list(holders), holders=bits, readers=len(holdings))
