"""The JSON that `reprobot triage --format json` prints. Other programs rely on it: add fields, never change them."""

import json

from repro_runners.model import Findings

from .render import render_comment


def as_json(findings: Findings) -> str:
    fields = findings.model_dump(mode="json", by_alias=True, exclude={"witness", "dossier"})
    return json.dumps({"schema": 1, **fields, "comment": render_comment(findings)}, indent=2) + "\n"
