"""Sorts the reporter's prose into kinds of complaint. They choose experiments, and prove nothing."""

import re

from repro_runners.model import Complaint

# In the phrases, `~` stands for up to three words, and `*` for a word's ending.
_OUTPUT = "(?:print*|output|dump*|messages?|listing|logs?|assert*|lines?|IR|report|files?|text|call|check)"
_CODE = "(?:code|IR|PTX|assembly|metadata|codegen)"
_PHRASES = {
    Complaint.FAILS: (
        "fail(?!s? to (?:print|show|dump))*", "errors?|exception*|traceback", "crash*|dies|kills|breaks?|blows? up",
        "raises?|throws?|asserts when", "(?:cannot|not|*n't) (?:compile|build)",
    ),
    Complaint.CRASHES: (
        "seg(?:mentation )?fault*|sigsegv|sigabrt|core dump*|bus error|illegal instruction", "(?:takes|brings) ~down",
        "(?:crashes|kills|aborts) (?:the )?(?:python|process|interpreter)",
        "(?:process|interpreter|python) (?:dies|aborts|crashes)",
    ),
    Complaint.HANGS: (
        "hangs?|hanging|hung|freez*|frozen|deadlock*|stuck|forever|until I kill|infinite loop",
        "never (?:returns|finishes|ends|terminates|completes)",
    ),
    Complaint.WRONG_RESULT: (
        "wrong*|incorrect*|miscompil*|garbage|mismatch*|stale|nans?|instead of", "should (?:be|give|return|print)",
        "different (?:results?|values?|numbers?|answers?)",
    ),
    Complaint.MISSING_OUTPUT: (
        "(?:never|not|*n't|no longer|nothing|cannot|fails? to) ~(?:print|appear|show|fire|dump|emit|writ)*",
        "(?:never|not|*n't|cannot) (?:even )?(?:trigger*|find|see|notice)", f"(?:no|missing) ~{_OUTPUT}(?!, or)",
        "(?:print|dump|show|output|produce|write|emit|give|get|doe)s? nothing", "nothing ~(?:comes|happens)",
        f"{_OUTPUT} ~(?:is |are |was )?(?:empty|missing|gone|lost|dropped|removed|deleted|eliminated|away)",
        "no effect|ignored|silent|quiet|vanish*|disappear*|swallow*|never again", "where (?:did|does) ~~go",
        "(?:removes|removing|deletes|deleting|drops|dropping) (?:it|the|my|this)", f"where (?:is|are) ~{_OUTPUT}",
    ),
    Complaint.CHANGES_CODE: (
        f"(?:alter*|chang*|affect*|modif*|differ*|other|perturb*) ~(?:{_CODE}|kernel)", f"{_CODE} ~(?:differ|chang)*",
    ),
    Complaint.SECOND_RUN: (
        "(?:second|2nd|next|later|subsequent) (?:run|time|execution|invocation|process|start)s?",
        "run two|re-?(?:run|ran)*|warm cache|from (?:the )?cache", "(?:run|ran|running) ~(?:again|twice|two times)",
        "(?:only|just) ~(?:first (?:run|time)|once)", "work* once",
    ),
    Complaint.REBUILT: (
        "re-?(?:built|build|compil)*", "(?:compil*|buil[dt]) ~again", "after (?:I )?(?:compil|build|edit|modif)*",
        "I (?:edited|modified|added|changed) ~~~(?:compil|buil[dt])*",
    ),
    Complaint.FLAKY: (
        "sometimes|intermittent*|flaky|occasionally|randomly|non-?determin*|now and then|sporadic*|run to run",
        "every (?:few|other)|half (?:of )?the time", "[0-9]{1,4} (?:out )?of [0-9]{1,4} (?:runs|times)",
    ),
}  # fmt: skip
# A template's own words: checklists, and headings that every issue has.
_BOILERPLATE = re.compile(
    r"^ *+(?:[-*] \[[ xX]\].*|\W{0,6}(?:describe the bug|(?:expected|actual) behaviou?r)\W{0,6})$", re.I | re.M
)
_MAX_PROSE = 100_000


def _compiled(phrases: tuple[str, ...]) -> re.Pattern[str]:
    pattern = "|".join(phrases).replace("*", r"\w{0,12}").replace("~", r"(?:\w{1,30}+ ){0,3}")
    return re.compile(rf"\b(?:{pattern})\b", re.I)


_PATTERNS = {complaint: _compiled(phrases) for complaint, phrases in _PHRASES.items()}


def complaints_in(sentences: str) -> set[Complaint]:
    text = " ".join(_BOILERPLATE.sub("", sentences[:_MAX_PROSE]).replace("\u2019", "'").replace("`", "").split())
    return {complaint for complaint, pattern in _PATTERNS.items() if pattern.search(text)}
