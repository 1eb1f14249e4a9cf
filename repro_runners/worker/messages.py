"""What the server and a worker say to each other, and where."""

from typing import Annotated, Literal, Self, get_args

from pydantic import BaseModel, Field, PositiveFloat, StringConstraints, ValidationError

from repro_runners.model import Attachment, Frozen, Job, Outcome
from repro_runners.model.base import WorkPath

QueueName = Literal["cpu", "gpu"]
QUEUES: tuple[QueueName, ...] = ("cpu", "gpu")
ORDERS = "orders"
"""The exchange in front of those queues."""
RESULTS = "results"
"""An exchange, and the one queue behind it."""
TASK = "reprobot.carry_out"

LEASE_PATH = "/blobs/lease"
MAX_MESSAGE_BYTES = 8 << 20  # RabbitMQ 4 refuses 16 MiB.
MAX_BLOB_BYTES = 25 << 20  # What a proxy in front of the webhook must let through anyway.
MAX_STEP_LENGTH = 200
MAX_FAILURE_LENGTH = 2000

Token = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]{43}$")]
Version = Literal[1, 2]
"""Those that are read: an older message may wait in a queue during an upgrade."""
VERSION: Version = 2
"""The one that is sent. Raise it when a released model grows, as its readers refuse keys that they do not know."""


class BadMessage(Exception):
    """Its text quotes no value of the message."""

    def __init__(self, problem: str, token: str | None = None) -> None:
        super().__init__(problem)
        self.token = token
        """If it had one, so that the job can fail at once and need not time out."""


class Investigation(Frozen):
    do: Literal["investigate"] = "investigate"
    job: Job

    @property
    def blobs(self) -> frozenset[str]:
        return self.job.blobs


class ArchiveListing(Frozen):
    do: Literal["list"] = "list"
    attachments: tuple[Attachment, ...]

    @property
    def blobs(self) -> frozenset[str]:
        return frozenset(attachment.sha256 for attachment in self.attachments)


class Investigated(Frozen):
    did: Literal["investigate"] = "investigate"
    outcome: Outcome


class Listed(Frozen):
    did: Literal["list"] = "list"
    files: dict[WorkPath, str] = Field(max_length=100)


class Failed(Frozen):
    did: Literal["fail"] = "fail"
    problem: str = Field(max_length=MAX_FAILURE_LENGTH)

    @classmethod
    def because(cls, problem: str) -> "Failed":
        return cls(problem=problem.encode(errors="replace").decode()[:MAX_FAILURE_LENGTH])


Task = Annotated[Investigation | ArchiveListing, Field(discriminator="do")]
Answer = Annotated[Investigated | Listed | Failed, Field(discriminator="did")]


class _Envelope(BaseModel):
    """What every version of a message has."""

    version: int
    token: Token


class Message(Frozen):
    version: Version = VERSION
    token: Token

    def encode(self) -> bytes:
        return _capped(self.model_dump_json().encode())

    @classmethod
    def decode(cls, body: bytes) -> Self:
        envelope = None
        try:
            envelope = _Envelope.model_validate_json(_capped(body))
            if envelope.version not in get_args(Version):
                theirs = str(envelope.version)[:20]
                problem = f"its version is {theirs} and not {VERSION}: run one release on all machines"
                raise BadMessage(problem, envelope.token)
            return cls.model_validate_json(body)
        except ValidationError as error:
            fault = error.errors()[0]
            place = ".".join(map(str, fault["loc"]))[:200]
            raise BadMessage(f"{fault['type']} at {place!r}", envelope.token if envelope else None) from None


class Order(Message):
    task: Task
    beat_seconds: PositiveFloat
    """How often the server wants to hear that the work goes on."""


class Reply(Message):
    answer: Answer


def _capped(body: bytes) -> bytes:
    if len(body) > MAX_MESSAGE_BYTES:
        raise BadMessage(f"it is over {MAX_MESSAGE_BYTES >> 20} MiB")
    return body
