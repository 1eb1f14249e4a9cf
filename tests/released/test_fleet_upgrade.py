"""A fleet that is upgraded finishes the orders that were under way."""

import json

import pytest

from bot.service.fleet.identity import identity, version_1_identity
from bot.service.fleet.order_store import OrderStore
from bot.service.store.database import open_database
from bot.service.store.job import Lane
from bot.service.store.jobs import Store, open_store
from repro_runners.model import Job
from repro_runners.worker.messages import Investigation, Order, Reply
from tests.fleet.conftest import broker  # noqa: F401
from tests.fleet.in_process import outcome, worker
from tests.released.files import RELEASED, lost, lost_in_loading, message, read
from tests.service.harness import server_thread, wait_for

JOB = "in-the-fleet"


@pytest.fixture
def fleet(data_dir, issues, broker):  # noqa: F811
    """The broker, for a server whose one job has its answer from `cpu` and has sent an order to `gpu`."""
    with open_store(data_dir) as store:
        store.cancel([store.get("queued")], "it has a test of its own")
    return broker


@pytest.mark.parametrize("name", sorted(path.stem for path in (RELEASED / "messages").iterdir()))
def test_a_message_is_read_whole(name):
    body = message(name)
    assert lost_in_loading(body, (Order if name.startswith("order") else Reply).decode(body)) == []


def test_the_release_would_refuse_todays_messages():
    old = Order.decode(message("order-list"))
    assert json.loads(Order(token=old.token, task=old.task, beat_seconds=1).encode())["version"] > 1


def test_an_order_that_waited_is_carried_out_and_nothing_is_asked_twice(fleet, issues, tmp_path):
    jobs = []

    def investigate(job, settings, progress):
        jobs.append(job)
        return outcome("Ran after the upgrade.")

    with server_thread(None) as server:
        fleet.deliver(worker(server.url, tmp_path / "worker", investigate).carry_out(message("order-gpu")))
        assert_posted(server, fleet, issues, "Ran after the upgrade")
    (job,) = jobs
    assert lost(json.loads(message("order-gpu"))["task"]["job"], json.loads(job.model_dump_json())) == []


def test_a_reply_that_waited_is_posted_and_nothing_is_asked_twice(fleet, issues):
    with server_thread(None) as server:
        fleet.deliver(message("reply-gpu"))
        assert_posted(server, fleet, issues, "Ran on a card")


def assert_posted(server, fleet, issues, summary):
    def sent_again():
        return not (fleet.orders["cpu"].empty() and fleet.orders["gpu"].empty())

    wait_for(lambda: sent_again() or server.store.get(JOB).state == "done", 60)
    assert not sent_again()
    assert summary in issues[JOB].bot_comments[0].body


@pytest.mark.parametrize(("name", "released"), read("identities.json").items())
def test_a_task_has_the_name_that_the_release_gave_it(name, released):
    assert version_1_identity("cpu", Order.decode(message(name)).task) == released


def test_an_old_order_goes_to_one_task_only_even_if_that_has_fields_that_it_lacked(data_dir):
    def task(text):
        repro = Order.decode(message("order-cpu")).task.job.repro
        claim = repro.claim.model_copy(update={"text": text})
        return Investigation(job=Job(repro=repro.model_copy(update={"claim": claim}), gpu="never"))

    with open_database(data_dir, as_server=True) as database:
        orders, job = OrderStore(database), Store(database).claim(Lane.RUNS)
        on_gpu = orders.enter(job.id, "gpu", task("It crashes."))
        old, again, edited = (orders.enter(job.id, "cpu", task(text)) for text in ("It crashes.", "It crashes.", "No."))
        assert orders.get(old).answer.outcome.needs == "gpu"
        assert again == old
        assert (orders.get(edited).answer, orders.get(on_gpu).answer) == (None, None)


def test_a_field_that_is_added_later_changes_no_identity_until_it_is_set():
    class GrownJob(Job):
        added: int = 0

    class GrownInvestigation(Investigation):
        job: GrownJob

    task = Order.decode(message("order-every-field")).task
    unset, changed = (GrownInvestigation(job=GrownJob(**dict(task.job), added=value)) for value in (0, 1))
    assert identity("cpu", unset) == identity("cpu", task) != identity("cpu", changed)
