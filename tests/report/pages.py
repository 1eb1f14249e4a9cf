"""Made-up findings for the report page, and what a reader does with it in a browser."""

import os
from pathlib import Path

from bot.report import render_page
from repro_runners.files.blobs import BlobStore
from repro_runners.matching.divergence import Differ
from repro_runners.model import Environment, Repro, Script, Step, TextDiff, Witness
from repro_runners.toolchains import TOOLCHAINS

SANDBOX = "frame-ancestors 'none'; sandbox allow-scripts allow-downloads"
PHONE = {"width": 390, "height": 750}


def environment(toolchain="numba", device="cpu", **others):
    return Environment(
        toolchain=toolchain, version="1.0", python="3.11.7", packages={toolchain: "1.0"}, device=device, **others
    )


def witness_of(files):
    script = Script(files=files, steps=(Step(argv=("python", next(iter(files)))),))
    return Witness(sign="failure", repro=Repro(toolchain="numba", scripts=(script,)))


def diff_of(texts, old, new, title="IR"):
    spans = Differ(TOOLCHAINS["numba"]).spans(texts[old], texts[new])
    return TextDiff(title=title, old=old, new=new, spans=tuple(spans))


def rendered(folder, findings, dossier=None, **options):
    blobs = BlobStore(folder / "blobs")
    if dossier is not None:
        findings = findings.model_copy(update={"dossier": blobs.put(dossier.model_dump_json().encode())})
    return render_page(findings, blobs, **options)


def screenshot(page, name):
    """SCREENSHOTS names a folder to keep pictures in."""
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=f"{folder}/{name}.png", full_page=True)


def pasted(page):
    with page.context.new_page() as editor:
        editor.set_content("<textarea></textarea>")
        editor.locator("textarea").press("ControlOrMeta+V")
        return editor.locator("textarea").input_value()


def downloaded(control):
    with control.page.expect_download() as started:
        control.press("Enter")
    return started.value.suggested_filename, Path(started.value.path()).read_text()
