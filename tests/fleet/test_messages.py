"""Whatever bytes come, a message is either valid or refused by name."""

import json
import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from repro_runners.worker.messages import MAX_MESSAGE_BYTES, BadMessage, Failed, Investigated, Reply
from tests.fleet.in_process import outcome, worker

TOKEN = "t" * 43
REPLY = Reply(token=TOKEN, answer=Investigated(outcome=outcome()))
JSON = st.recursive(
    st.none() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["did", "outcome", "x"]), inner),
    max_leaves=4,
)


def test_a_reply_comes_through_unchanged():
    assert Reply.decode(REPLY.encode()) == REPLY


@pytest.mark.parametrize(
    "body",
    [b"", b"\xff", b"[" * 100_000, pickle.dumps(REPLY), REPLY.encode() + b" " * MAX_MESSAGE_BYTES],
    ids=["empty", "not text", "deep", "pickle", "huge"],
)
def test_what_is_no_message_belongs_to_no_job(body):
    with pytest.raises(BadMessage) as refused:
        Reply.decode(body)
    assert refused.value.token is None


@settings(max_examples=30)
@given(field=st.sampled_from(["answer", "extra"]), value=JSON)
def test_a_spoiled_reply_is_refused_and_keeps_its_token(field, value):
    with pytest.raises(BadMessage) as refused:
        Reply.decode(json.dumps(REPLY.model_dump(mode="json") | {field: value}).encode())
    assert refused.value.token == TOKEN


def test_any_text_can_be_a_failure():
    assert Reply.decode(Reply(token=TOKEN, answer=Failed.because("\ud800" * 5000)).encode()).answer.problem


def test_a_worker_refuses_an_order_of_another_version(tmp_path):
    orders = worker("http://127.0.0.1:1", tmp_path, pytest.fail)
    reply = Reply.decode(orders.carry_out(json.dumps({"version": 99, "token": TOKEN, "new": 1}).encode()))
    assert (reply.token, "version is 99" in reply.answer.problem) == (TOKEN, True)
    assert orders.carry_out(b"rubbish") is None
