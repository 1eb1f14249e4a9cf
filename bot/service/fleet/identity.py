"""Tells whether a job has asked the fleet for the same task before."""

import hashlib
import json

from repro_runners import model
from repro_runners.worker.messages import ArchiveListing, Investigation, QueueName, Task

# Version 1 hashed these fields, in this order, defaults included. A field that is added to a model is not added here.
_VERSION_1_FIELDS: dict[type[model.Frozen], str] = {
    Investigation: "do job",
    ArchiveListing: "do attachments",
    model.Attachment: "name sha256",
    model.Build: "package version revision",
    model.Cause: "kind basis summary switch pass_name site evidence next_step commands",
    model.Change: "before after is_exact commit_range commit_count suspects is_bisected remark",
    model.Claim: "complaints errors outputs expected fragments",
    model.Commit: "id subject touches_cause",
    model.Comparison: "issue result reason base head release evidence",
    model.Control: "without from_empty skipping",
    model.Environment: "toolchain version python packages device",
    model.Evidence: "title text is_diff",
    model.Findings: "verdict reason environment adaptations causes evidence remarks triggers table install commands "
    "history reduced reduced_command regression_test comparison runs witness dossier",
    model.Frame: "file line function source",
    model.History: "first_bad fixed_in first_bad_commit fix_commit came went latest nightly releases remark",
    model.Job: "kind repro seconds runs gpu dumps earlier targets confirm serial",
    model.Mark: "version reading",
    model.PassRun: "name before after finished is_pipeline error complaint_before complaint_after",
    model.QuotedError: "type message",
    model.Raised: "type bases message frames values chained native_type",
    model.RegressionTest: "text fails_on passes_on",
    model.Repro: "toolchain scripts claim date versions commit python cuda architecture platform switches "
    "attachments remarks",
    model.Row: "trial result runs",
    model.Script: "files steps adaptations repository_folders speculative",
    model.Stage: "name text",
    model.Step: "argv env cwd writes pipes merge_stderr redirect quoted",
    model.StepResult: "ending detail seconds stdout stderr piped error stack stages passes flag_reads notes written",
    model.Target: "build day source",
    model.Witness: "sign repro control failure quotes stage hunk pins seconds shown_in missed_in",
}


def identity(queue: QueueName, task: Task) -> str:
    """Defaults are left out, so that a release which adds a field still knows the orders under way."""
    return _hash(json.dumps([queue, task.do, task.model_dump(exclude_defaults=True)], default=_plain, sort_keys=True))


def version_1_identity(queue: QueueName, task: Task) -> str:
    """What a server that sent version 1 messages called the task. It stored only this hash, so none can be migrated."""
    return _hash(json.dumps([queue, _as_in_version_1(task)], default=_plain))


def _as_in_version_1(value: object) -> object:
    if isinstance(value, model.Frozen):
        names = _VERSION_1_FIELDS.get(type(value), "").split()
        return {name: _as_in_version_1(getattr(value, name)) for name in names}
    return [_as_in_version_1(item) for item in value] if isinstance(value, tuple) else value


def _plain(value: object) -> object:
    """The same in every process, although the order of a set is not."""
    return sorted(map(str, value)) if isinstance(value, set | frozenset) else str(value)


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
