"""The orders that are out, in the store, so that a restarted server takes up the wait where it left off."""

import hashlib
import json
import secrets
import sqlite3
from dataclasses import dataclass

from pydantic import TypeAdapter

from bot.service.store.database import Database
from repro_runners.worker.messages import Answer, QueueName, Task

from .identity import identity, version_1_identity

MAX_STARTS = 3
MAX_UPLOADS = 1000
MAX_UPLOAD_BYTES = 512 << 20

_ANSWER: TypeAdapter[Answer] = TypeAdapter(Answer)


@dataclass(frozen=True)
class StoredOrder:
    id: int
    is_sent: bool
    """Whether the broker has confirmed the order with the present token."""
    is_taken: bool
    """Whether a worker has started on that one."""
    starts: int
    blobs: frozenset[str]
    uploads: frozenset[str]
    answer: Answer | None


class OrderStore:
    """An entry belongs to a job of the store, and a trigger removes it when that job ends or is cancelled."""

    def __init__(self, database: Database) -> None:
        self._run = database.run

    def enter(self, job_id: int, queue: QueueName, task: Task) -> int | None:
        """The entry's number, which is an earlier one if the job has asked this before. None if the job has ended."""
        name = identity(queue, task)
        renaming = "UPDATE orders SET task = ? WHERE job = ? AND task = ?"
        self._run(renaming, (name, job_id, version_1_identity(queue, task)))
        entered = self._run(
            "INSERT INTO orders (job, task, blobs) SELECT id, ?, ? FROM jobs WHERE id = ? AND state = 'running' "
            "ON CONFLICT (job, task) DO UPDATE SET job = job RETURNING id",
            (name, json.dumps(sorted(task.blobs)), job_id),
        )
        return int(entered[0]["id"]) if entered else None

    def get(self, number: int) -> StoredOrder | None:
        return _entry_from(self._run("SELECT * FROM orders WHERE id = ?", (number,)))

    def remove(self, number: int) -> None:
        self._run("DELETE FROM orders WHERE id = ?", (number,))

    def new_token(self, number: int) -> str:
        """The earlier one is void from now on. Only a hash is kept."""
        token = secrets.token_urlsafe(32)
        self._run("UPDATE orders SET token = ?, is_sent = 0, is_taken = 0 WHERE id = ?", (_hash(token), number))
        return token

    def note_sent(self, number: int) -> None:
        self._run("UPDATE orders SET is_sent = 1 WHERE id = ?", (number,))

    # What a token is good for, until its order is answered.

    def out_with(self, token: str) -> StoredOrder | None:
        return _entry_from(self._run("SELECT * FROM orders WHERE token = ? AND answer IS NULL", (_hash(token),)))

    def start(self, entry: StoredOrder) -> bool:
        return self._change(entry, "starts = starts + 1, is_taken = 1", f"starts < {MAX_STARTS}")

    def reserve_upload(self, entry: StoredOrder, size: int) -> bool:
        """Before the bytes come, so that uploads side by side cannot pass the limit together."""
        return self._change(
            entry,
            "upload_count = upload_count + 1, upload_bytes = upload_bytes + :size",
            f"upload_count < {MAX_UPLOADS} AND upload_bytes + :size <= {MAX_UPLOAD_BYTES}",
            size=size,
        )

    def note_upload(self, entry: StoredOrder, digest: str) -> None:
        self._change(entry, "uploads = json_insert(uploads, '$[#]', :digest)", digest=digest)

    def answer(self, entry: StoredOrder, answer: Answer) -> None:
        self._change(entry, "answer = :answer", answer=answer.model_dump_json())

    def _change(self, entry: StoredOrder, assignments: str, condition: str = "1", **values: object) -> bool:
        change = f"UPDATE orders SET {assignments} WHERE id = :id AND answer IS NULL AND {condition} RETURNING id"
        return bool(self._run(change, values | {"id": entry.id}))


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def _entry_from(rows: list[sqlite3.Row]) -> StoredOrder | None:
    if not rows:
        return None
    (row,) = rows
    return StoredOrder(
        id=row["id"],
        is_sent=bool(row["is_sent"]),
        is_taken=bool(row["is_taken"]),
        starts=row["starts"],
        blobs=frozenset(json.loads(row["blobs"])),
        uploads=frozenset(json.loads(row["uploads"])),
        answer=_ANSWER.validate_json(row["answer"]) if row["answer"] else None,
    )
