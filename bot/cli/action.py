"""`reprobot action`."""

import typer

from .console import fail, one_line_errors, say


def action() -> None:
    """Handle the event of a GitHub Actions workflow, with no server. Exits 1 if its job failed."""
    from bot.service.action import run_action
    from bot.service.settings import SettingsError

    with one_line_errors():
        try:
            ended_well, note = run_action()
        except SettingsError as error:
            fail(str(error))
    # Workflow commands start a line, and a note may quote an issue.
    say(f"reprobot: {' '.join(note.split())}")
    raise typer.Exit(0 if ended_well else 1)
