"""Prometheus metrics. Workers add theirs up in Redis, so any API process reports them all."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from prometheus_client import CollectorRegistry, Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily

from citeloop.jobs.kinds import Queue

_BOUNDS = ("0.01", "0.05", "0.25", "1.0", "2.5", "5.0", "10.0", "30.0", "60.0", "300.0", "+Inf")
_COUNTERS = {
    "jobs": ("Jobs that have ended.", ["kind", "outcome"]),
    "tokens": ("Tokens that concluded queries used.", ["direction"]),
    "takeovers": ("Running tasks whose worker fell silent.", []),
}
_HISTOGRAMS = {
    "queue_wait_seconds": ("From a job's acceptance to its start.", ["queue"]),
    "step_seconds": ("A model's reply, with its retries and the check of an answer.", []),
    "tool_seconds": ("A tool call.", ["tool"]),
}
_GAUGES = {
    "queued": ("queue_depth", "Jobs that have not started."),
    "running": ("jobs_running", "Jobs that have started and not ended."),
    "oldest_wait": ("queue_oldest_wait_seconds", "The age of the oldest job in the queue."),
    "workers": ("workers", "Worker processes with a recent heartbeat."),
}


class QueueStats(NamedTuple):
    queued: int
    running: int
    oldest_wait: float
    workers: int


class PendingMetrics:
    """Measurements that wait for a task's next write, and so cost no round trip."""

    def __init__(self) -> None:
        self._amounts: defaultdict[str, float] = defaultdict(float)

    def count(self, name: str, *labels: str, amount: float) -> None:
        self._amounts["|".join((name, *labels))] += amount

    def observe(self, name: str, *labels: str, seconds: float) -> None:
        bound = next(bound for bound in _BOUNDS if seconds <= float(bound))
        self.count(name, *labels, bound, amount=1)
        self.count(name, *labels, "sum", amount=seconds)

    def take(self) -> dict[str, float] | None:
        amounts, self._amounts = self._amounts, defaultdict(float)
        return amounts or None


def render(queues: dict[Queue, QueueStats], totals: dict[str, str]) -> bytes:
    registry = CollectorRegistry()
    registry.register(_RedisCollector(queues, totals))
    return generate_latest(registry)


class _RedisCollector:
    def __init__(self, queues: dict[Queue, QueueStats], totals: dict[str, str]) -> None:
        self._queues = queues
        self._series: defaultdict[str, dict[tuple[str, ...], float]] = defaultdict(dict)
        for field, amount in sorted(totals.items()):
            name, *labels = field.split("|")
            self._series[name][tuple(labels)] = float(amount)

    def collect(self) -> Iterator[Metric]:
        for field, (name, description) in _GAUGES.items():
            gauge = GaugeMetricFamily(f"citeloop_{name}", description, labels=["queue"])
            for queue, stats in self._queues.items():
                gauge.add_metric([queue], getattr(stats, field))
            yield gauge
        for name, (description, labels) in _COUNTERS.items():
            counter = CounterMetricFamily(f"citeloop_{name}", description, labels=labels)
            for values, amount in self._series[name].items():
                counter.add_metric(values, amount)
            yield counter
        yield from map(self._histogram, _HISTOGRAMS)

    def _histogram(self, name: str) -> Metric:
        description, labels = _HISTOGRAMS[name]
        histogram = HistogramMetricFamily(f"citeloop_{name}", description, labels=labels)
        series = self._series[name]
        for values in (key[:-1] for key in series if key[-1] == "sum"):
            buckets, count = [], 0.0
            for bound in _BOUNDS:
                count += series.get((*values, bound), 0)
                buckets.append((bound, count))
            histogram.add_metric(values, buckets, series[*values, "sum"])
        return histogram
