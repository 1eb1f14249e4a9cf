"""Programs that read the JSON answer or import the package go on working."""

import importlib
import inspect
import json
import subprocess

import pytest

import reprobot
from bot.report import as_json
from bot.service.store.jobs import open_store
from repro_runners import model
from tests.released.files import lost, read
from tests.service.harness import REPROBOT

NAMES = read("python.json")
NO_SCRIPT = "It crashes, and I have no script."


def reworded(answer, *keys):
    """With any text in place of these sentences, which no program may rely on."""
    return answer | {key: type(answer[key]).__name__ for key in keys}


@pytest.mark.parametrize(("name", "delivery"), [("real", "ir"), ("every-field", "every-field")])
def test_the_same_findings_give_the_same_answer(data_dir, name, delivery):
    with open_store(data_dir) as store:
        today = json.loads(as_json(store.get(delivery).findings))
    assert lost(reworded(read(f"answers/{name}.json"), "comment"), reworded(today, "comment")) == []


def test_the_command_and_the_function_give_every_key():
    printed = subprocess.check_output([REPROBOT, "triage", "-", "--format", "json"], input=NO_SCRIPT.encode())
    released = reworded(read("answers/no-repro.json"), "comment", "reason")
    for today in (json.loads(printed), reprobot.triage(text=NO_SCRIPT).to_dict()):
        assert lost(released, reworded(today, "comment", "reason")) == []


def test_a_result_has_what_it_had(tmp_path):
    result = reprobot.triage(text=NO_SCRIPT)
    assert isinstance(result, reprobot.Result) and isinstance(result.findings, model.Findings)
    assert (result.verdict, result.comment) == ("no-repro", result.to_dict()["comment"])
    assert result.write_page(folder=tmp_path) == tmp_path / "report.html"
    with pytest.raises(reprobot.TriageError):
        reprobot.triage(tmp_path / "missing.md")


@pytest.mark.parametrize("module", ["reprobot", "repro_runners.model"])
def test_a_module_exports_what_it_did(module):
    assert [name for name in NAMES[module] if not hasattr(importlib.import_module(module), name)] == []


def test_triage_takes_what_it_took_and_demands_no_more():
    parameters = inspect.signature(reprobot.triage).parameters
    today = {name: [p.kind.name, None if callable(p.default) else p.default] for name, p in parameters.items()}
    assert lost(NAMES["triage"], today) == []
    assert next(iter(parameters)) == "source"
    assert [name for name, parameter in parameters.items() if parameter.default is parameter.empty] == []


def test_all_that_findings_hold_keeps_its_attributes():
    def has(owner, name):
        return name in owner.model_fields or hasattr(owner, name)

    attributes = [(owner, name) for owner, names in NAMES["attributes"].items() for name in names]
    assert [(owner, name) for owner, name in attributes if not has(getattr(model, owner), name)] == []
