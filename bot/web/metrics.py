"""What this process has served over the API and MCP, for Prometheus. No label says who asked, or what."""

from prometheus_client import Counter, Histogram

_CALLS = Counter("refdesk_api_calls", "Calls of an operation by a known person.", ["via", "operation", "outcome"])
_SECONDS = Histogram(
    "refdesk_api_seconds",
    "How long a call took that was served, with its wait in the queue.",
    ["via", "operation"],
    buckets=(0.05, 0.25, 0.5, 1, 2, 4, 8, 15, 30, 60),
)
_STOPPED = Counter("refdesk_api_stopped", "Requests that were stopped before any route or tool.", ["code"])


def count_call(via: str, operation: str, outcome: str, seconds: float) -> None:
    """Count a call, whose outcome is "ok" or an error's code."""
    _CALLS.labels(via, operation, outcome).inc()
    if outcome == "ok":
        _SECONDS.labels(via, operation).observe(seconds)


def count_stopped(code: str) -> None:
    _STOPPED.labels(code).inc()
