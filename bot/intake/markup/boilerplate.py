"""Removes the words that an issue template, a web page or a mailing list adds to a report."""

import re

_CHECKBOX = re.compile(r" *+[-*] \[[ xX]\] ")
_FLAG_OR_VERSION = re.compile(r"\d\.\d|[A-Z]_[A-Z]|\[[xX]\] .{0,200}\b(?:main|master|nightly|from source)\b")
_STOCK_LINE = re.compile(
    r"\W{0,6}(?:A clear and concise description|What (?:you expected to happen|actually happened)\W*+$"
    r"|Any environment details|Preferably a minimal script|Thanks for participating in|Please refer to the list of"
    r"|Issues that are inactive|By clicking \W?Sign up|Have a question about this project|This is an automated message"
    r"|The text was updated successfully|Successfully merging a pull|There was an error while loading"
    r"|Something went wrong|Sorry, something went wrong|No response\W*+$|Follow this guide|Add any other context"
    r"|This issue is marked as stale|(?:i\.e\. )?it.s possible to run as"
    r"|(?:Error|Failure) (?:messages?|logs?|output)(?: \(if any\))?\W*+$)",
    re.I,
)


def without_boilerplate(lines: list[str]) -> list[str]:
    """A ticked box stays where the reporter has written a version, a branch or a flag into it."""
    kept = []
    in_checklist = False
    for line in lines:
        in_checklist = bool(_CHECKBOX.match(line)) or (in_checklist and line.startswith(" "))
        is_stock = _STOCK_LINE.match(line) or (in_checklist and not _FLAG_OR_VERSION.search(line))
        kept.append("" if is_stock else line)
    return kept
