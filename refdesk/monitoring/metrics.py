"""Metrics that are read when they are asked for. Their labels are names from the settings, or Refdesk's own words."""

from collections import Counter
from collections.abc import Iterator

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from core.db.database import connect
from core.db.queries import Queries
from core.gate.operator import operator_scope
from core.models.remote.breaker import breakers
from core.settings.schema import Settings
from ingest.workers.queues import ROLES
from refdesk.monitoring.llm import llm_metrics
from refdesk.runtime.workers import Workers

SQL = Queries("refdesk.monitoring", "monitoring")
_ITEMS, _WORKERS = Queries("core.oversight", "status"), Queries("ingest.workers", "scheduler")
_SOURCE_GAUGES = {
    "failing": "Whether the latest sync that ended failed.",
    "synced_timestamp_seconds": "When the latest good sync ended, or 0.",
    "produced_timestamp_seconds": "When the export was made, or the live source was read.",
    "sync_seconds": "How long the oldest unfinished sync has been waiting or running, or 0.",
    "unembedded_passages": "Passages that wait for their vector.",
}
_STATES = ("stored", "pending", "failed", "vanished")


def worker_metrics(workers: Workers) -> Iterator[Metric]:
    """Yield how often this process has replaced its worker of each role."""
    restarts = CounterMetricFamily("refdesk_worker_restarts", "Workers that were replaced.", labels=["role"])
    for role in ROLES:
        restarts.add_metric([role], max(workers.starts[role] - 1, 0))
    yield restarts


def model_server_metrics() -> Iterator[Metric]:
    """Yield whether this process does without each model server that it has called."""
    down = GaugeMetricFamily("refdesk_model_server_down", "Whether questions do without it.", labels=["server"])
    for breaker in breakers():
        down.add_metric([breaker.server.table], breaker.is_down)
    yield down


def installation_metrics(url: str, settings: Settings) -> Iterator[Metric]:
    """Yield the metrics of the sources, the workers, the waiting messages and the language model, from the database.

    It opens a connection of its own, since the pool waits out an outage for longer than Prometheus does.
    """
    with connect(url) as connection, connection.transaction():
        sources = connection.execute(SQL["sources"], {"names": list(settings.sources)}).fetchall()
        workers = dict(connection.execute(_WORKERS["workers"]).fetchall())
        [waiting] = connection.execute(SQL["messages"]).fetchall()
        of_llm = list(llm_metrics(connection, settings))
        # Last, since a scope changes the transaction's role.
        counted = Counter({(r.source, r.state): r.items for r in operator_scope(connection).read(_ITEMS["items"])})
    yield from of_llm
    for name, meaning in _SOURCE_GAUGES.items():
        gauge = GaugeMetricFamily(f"refdesk_source_{name}", meaning, labels=["source"])
        for source in sources:
            if (value := getattr(source, name)) is not None:
                gauge.add_metric([source.name], float(value))
        yield gauge
    items = GaugeMetricFamily("refdesk_source_items", "Pages and files.", labels=["source", "state"])
    for name in settings.sources:
        for state in _STATES:
            items.add_metric([name, state], counted[name, state])
    yield items
    running = GaugeMetricFamily("refdesk_workers", "Workers that run, on any machine.", labels=["role"])
    for role in ROLES:
        running.add_metric([role], workers.get(role, 0))
    yield running
    yield GaugeMetricFamily("refdesk_waiting_messages", "Messages that no bot has finished.", waiting.messages)
    yield GaugeMetricFamily("refdesk_waiting_seconds", "The age of the oldest of them, or 0.", float(waiting.seconds))
