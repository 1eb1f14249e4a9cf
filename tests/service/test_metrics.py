"""What Prometheus reads from `/metrics`."""

import asyncio

from aiohttp.test_utils import TestClient, TestServer
from prometheus_client.parser import text_string_to_metric_families

from bot.service.metrics import Metrics


def scrape(metrics):
    """Each sample's value, by its name and the values of its labels."""

    async def get():
        async with TestClient(TestServer(metrics.app()), raise_for_status=True) as client:
            return await (await client.get("/metrics")).text()

    samples = [sample for family in text_string_to_metric_families(asyncio.run(get())) for sample in family.samples]
    return {(sample.name, *sorted(sample.labels.values())): sample.value for sample in samples}


def test_deliveries_jobs_and_errors_are_counted_by_outcome():
    metrics = Metrics()
    metrics.delivery("queued", 0.125)
    metrics.delivery("queued", 0.5)
    metrics.job("posted", 40)
    metrics.github_error("502")
    samples = scrape(metrics)
    assert samples["reprobot_delivery_seconds_count", "queued"] == 2
    assert samples["reprobot_delivery_seconds_bucket", "0.25", "queued"] == 1
    assert samples["reprobot_job_seconds_sum", "posted"] == 40
    assert samples["reprobot_github_errors_total", "502"] == 1


def test_the_queue_is_counted_afresh_at_each_scrape():
    metrics, counts = Metrics(), {"queued": 3}
    metrics.watch_queue(lambda: counts)
    assert scrape(metrics)["reprobot_jobs", "queued"] == 3
    counts["queued"] = 0
    assert scrape(metrics)["reprobot_jobs", "queued"] == 0


def test_two_servers_in_a_process_share_no_counts():
    Metrics().github_error("502")
    assert ("reprobot_github_errors_total", "502") not in scrape(Metrics())
