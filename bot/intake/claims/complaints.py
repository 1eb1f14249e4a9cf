"""Sorts the reporter's prose into kinds of complaint. They rank and veto, so a doubtful one is left out."""

import re
from collections.abc import Iterable

from bot.intake.markup import clauses
from repro_runners.model import Complaint

# In the phrases, `~` stands for up to three words, and `*` for a word's ending.
_NOT = "(?:never|not|*n't|cannot|no longer)"
_OUTPUT = (
    "(?:print*|output|dump*|messages?|listing|logs?|logging|assert*|lines?|IR|report|files?|text|calls?|checks?"
    "|diagnostics?|stdout|PTX|assembly|directory|folder)"
)
_CODE = "(?:code|IR|PTX|SASS|LLVM|asm|assembly|metadata|codegen|instructions|debug ?info)"
_PROCESS = "(?:python|process|interpreter|jupyter|notebook)"
_RUN = "(?:run|runs|ran|running|execut*|launch*|start*|invok*)"
_RESULT = "(?:results?|values?|numbers?|answers?|outputs?|sums?|totals?|elements?|text|arrays?|tensors?)"
_BAD = "(?<!not )(?:wrong|incorrect|inconsistent|corrupt*|stale|mismatch*|nans?)"
_PHRASES = {
    Complaint.FAILS: (
        "fail(?!(?:s|ed)? to (?:print|show|dump|appear|fire))*", "errors?|errored|exception*|traceback|stack trace",
        "crash*|dies|died|kills|breaks|broke|(?:blows?|blew) up|abort*|rejected|rejects|chokes|falls over|bails",
        "rais(?:es?|ed)|throws?|thrown|threw|asserts when|assertion (?:trips|fires)|trips an",
        f"(?:{_NOT}|unable to|refuses to|stopped) (?:be )?(?:compil|buil[dt]|pars|lower|load)*",
    ),
    Complaint.CRASHES: (
        "seg(?:mentation)?[ -]?fault*|sig(?:segv|abrt|bus|ill|fpe)|core ?dump*|dumps core|bus error",
        "illegal instruction|access violation|double free|hard crash*|signal (?:6|11)",
        "(?:code|status) (?:139|134|-11)", f"(?:takes?|took|brings?|brought) (?:down ~{_PROCESS}|~{_PROCESS} down)",
        f"(?:crash|kill|abort)* (?:the |my )?(?:whole |entire )?{_PROCESS}",
        f"{_PROCESS} (?:kernel )?(?:just |simply )?(?:dies|died|abort*|crash*|is killed)",
    ),
    Complaint.HANGS: (
        "hangs?|hanging|hung|deadlock*|(?:freezes|froze|stalls|stalled)(?! (?:the|an?|its|all) )|unresponsive|locks up",
        "(?:run|spin|wait|block|loop|compil)* ~(?:forever|indefinitely)",
        "(?:gets?|got|is|stays) stuck|until I (?:kill|press|hit)|(?:have|had) to kill",
        "(?:in|into|enters) an (?:infinite|endless) loop",
        f"{_NOT} (?:finish|terminat|complet)*|never (?:returns(?! (?:the|an?) )|ends|exits|comes back)",
    ),
    Complaint.WRONG_RESULT: (
        f"{_BAD} (?:\\w+ )?{_RESULT}|{_RESULT} ~(?:is|are|was|were|comes? out|looks?|gets?) ~{_BAD}",
        "(?:return|give|gave|get|got|print|produce|yield)* (?:all |only )?nans?",
        "(?<!what )(?<!something )(?:is|are|seems? to be) (?:wrong|incorrect)(?! with)",
        "miscompil*|garbage(?![ -]collect)|off by|(?:comput|calculat|evaluat|round)* (?:wrongly|incorrectly)",
        "(?:return|give|gave|get|got|print|yield)* ~(?:instead of|rather than) (?:-?[0-9]*|true|false|QUOTE)",
        "should (?:be|give|return|print|equal) (?:-?[0-9]*|true|false)",
        "(?:different|unexpected|bad|old|outdated|previous) (?:results?|values?|numbers?|answers?|outputs?)",
        f"{_RESULT} ~(?:differs?|different|disagree*|{_NOT} (?:match|agree)*)",
    ),
    Complaint.MISSING_OUTPUT: (
        f"(?:{_NOT}|nothing|fail* to|stop*) ~(?:print|appear|show|fire|dump|emit|display|logged|written)*",
        f"{_NOT} (?:even )?(?:trigger*|find|see|notice|output)", f"(?:no|missing|empty) ~{_OUTPUT}(?!, or)",
        f"{_NOT} (?:get|produce|give|write|generate)* ~(?:{_OUTPUT}|anything)",
        "(?:print|dump|show|output|produce|write|emit|give|get|got|see|doe)* nothing", "nothing ~(?:comes|happens)",
        f"{_OUTPUT} ~(?:empty|blank|absent|missing|gone|lost|dropped|removed|deleted|eliminated|stripped|skipped|away)",
        f"{_NOT} (?:gets? |being )?(?:called|invoked|reached|executed)",
        "no effect|(?:is|are|gets?) (?:\\w+ly )?ignored|(?:is|stays|remains) (?:silent|quiet)|silence|never again",
        f"{_OUTPUT} ~(?:vanish|disappear|swallow)*", "where (?:did|does) ~~go",
        "(?:removes|deletes|eliminates|drops|strips|eats) (?:it|the|my|this)",
        f"where (?:is|are) ~{_OUTPUT}|optimi[sz]* ~(?:away|out)", "(?:print|dump)* only ~(?:first|once)",
        "only (?:print|dump|appear|show)* ~(?:first|once)",
    ),
    Complaint.CHANGES_CODE: (
        f"(?:alter*|chang*|affect*|modif*|differ*|other|perturb*|influenc*) ~(?:{_CODE}|kernel)",
        f"{_CODE} ~(?:differ*|chang*|not the same|not identical)", "heisenbug",
    ),
    Complaint.SECOND_RUN: (
        "(?:second|2nd|next|later|subsequent|following|repeated) (?:run|time|execution|invocation|process|start"
        "|launch|session)s?", "run (?:two|2)|re-?(?:run|ran|execut|launch)*|restart*",
        "warm cache|cache hit|from (?:the )?(?:disk )?cache|cache is (?:warm|populated|filled|there)",
        f"{_RUN} ~(?:again|twice|once more|(?:two|2|three|several|multiple|a few) times|more than once)",
        "(?:only|just) ~~first (?:run|time)|(?:only|just) ~once|work* once|first (?:run|time) (?:only|works|is fine)",
    ),
    Complaint.REBUILT: (
        "re-?(?:built|build|compil)*", "(?:compil*|buil[dt]) ~again", "after (?:I )?(?:compil|build|edit|modif)*",
        "I (?:edited|modified|added|changed) ~~~(?:compil|buil[dt])*",
    ),
    Complaint.EMPTY_ERROR: (
        "(?:empty|blank|bare|cryptic) ~(?:error|exception|assertion|message)*",
        "(?:error|exception|assertion)* ~(?:no|without an?y?) (?:message|text)",
        "(?:error|exception|assertion|message)* ~(?:is empty|is blank|says nothing|tells me nothing)",
    ),
    Complaint.FLAKY: (
        "sometimes|intermittent*|flaky|occasional*|randomly(?! \\w+ed)|at random|non-?determin*|now and then|sporadic*",
        "run to run|between runs|not always|once in a while|from time to time|(?:some|most) runs",
        "every (?:few|other|so often)|(?:half|some|most|[0-9]{1,2} ?%) (?:of )?(?:the )?(?:time|runs)",
        "(?:[0-9]{1,4}|one|once) (?:run |time )?(?:out of|of|in) (?:[0-9]{1,4}|three|five|ten) (?:runs|times|tries)",
    ),
}  # fmt: skip
_MAX_PROSE = 100_000


def _compiled(phrases: tuple[str, ...]) -> re.Pattern[str]:
    pattern = "|".join(phrases).replace("*n't", r"\w{1,6}n't").replace("*", r"\w{0,12}+")
    return re.compile(r"\b(?:" + pattern.replace("~", r"(?:[\w=.]{0,40}\w ){0,3}") + r")\b", re.I)


_PATTERNS = {complaint: _compiled(phrases) for complaint, phrases in _PHRASES.items()}


def complaints_in(lines: Iterable[str]) -> set[Complaint]:
    """`lines` are the reporter's own words: a quoted message is full of such phrases, and complains of nothing."""
    text = re.sub(r"(?<=[\w,])\n(?=[a-z])", " ", "\n".join(lines)[:_MAX_PROSE].replace("*", ""))
    found = {Complaint.EMPTY_ERROR} if _is_said(_PATTERNS[Complaint.EMPTY_ERROR], text) else set()
    # An error "with no text" is no output that is missing.
    text = _PATTERNS[Complaint.EMPTY_ERROR].sub("error", text) if found else text
    return found | {complaint for complaint, pattern in _PATTERNS.items() if _is_said(pattern, text)}


def _is_said(pattern: re.Pattern[str], text: str) -> bool:
    return any(clauses.asserts(text[max(0, found.start() - 200) : found.start()]) for found in pattern.finditer(text))
