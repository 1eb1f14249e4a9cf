"""Sorts the reporter's prose into kinds of complaint. They choose experiments, and prove nothing."""

import re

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
_PHRASES = {
    Complaint.FAILS: (
        "fail(?!(?:s|ed)? to (?:print|show|dump|appear|fire))*", "errors?|errored|exception*|traceback|stack trace",
        "crash*|dies|died|kills|breaks?|broke|(?:blows?|blew) up|abort*|rejected|rejects|chokes|falls over|bails",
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
        "hangs?|hanging|hung|freez*|froze|frozen|deadlock*|stall(?:s|ed)?|forever|indefinitely|unresponsive|locks up",
        "(?:gets?|got|is|stays) stuck|until I (?:kill|press|hit)|(?:have|had) to kill|(?:infinite|endless) loop",
        f"{_NOT} (?:finish|terminat|complet)*|never (?:returns(?! (?:the|an?) )|ends|exits|comes back)",
    ),
    Complaint.WRONG_RESULT: (
        "(?<!something )(?<!doing )wrong*|incorrect*|miscompil*|garbage|mismatch*|stale|nans?|inconsistent|corrupt*",
        "(?:instead of|rather than) \\W{0,2}(?:[0-9]*|true|false)|should (?:be|give|return|print|equal)|off by",
        "(?:different|unexpected|bad|old|outdated|previous) (?:results?|values?|numbers?|answers?|outputs?)",
        f"(?:results?|values?|numbers|outputs?) ~(?:differs?|different|disagree*)|{_NOT} (?:match|agree)*",
    ),
    Complaint.MISSING_OUTPUT: (
        f"(?:{_NOT}|nothing|fail* to|stop*) ~(?:print|appear|show|fire|dump|emit|display|logged|written)*",
        f"{_NOT} (?:even )?(?:trigger*|find|see|notice|output)", f"(?:no|missing|empty) ~{_OUTPUT}(?!, or)",
        f"{_NOT} (?:get|produce|give|write|generate)* ~(?:{_OUTPUT}|anything)",
        "(?:print|dump|show|output|produce|write|emit|give|get|got|see|doe)* nothing", "nothing ~(?:comes|happens)",
        f"{_OUTPUT} ~(?:empty|blank|absent|missing|gone|lost|dropped|removed|deleted|eliminated|stripped|skipped|away)",
        f"{_NOT} (?:gets? |being )?(?:called|invoked|reached|executed)",
        "no effect|ignored|silent|silence|quiet|vanish*|disappear*|swallow*|never again", "where (?:did|does) ~~go",
        "(?:remov|delet|dropp|eliminat|stripp)(?:es|ing) (?:it|the|my|this)|(?:drops|strips|eats) (?:it|the|my|this)",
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
        "(?:empty|blank|bare|cryptic) ~(?:error|exception|assertion|message)*", "(?:no|without an?y?) (?:message|text)",
        "(?:error|exception|assertion|message)* ~(?:is empty|is blank|says nothing|tells me nothing)",
    ),
    Complaint.FLAKY: (
        "sometimes|intermittent*|flaky|occasional*|randomly|at random|non-?determin*|now and then|sporadic*",
        "run to run|between runs|not always|once in a while|from time to time|(?:some|most) runs",
        "every (?:few|other|so often)|(?:half|some|most|[0-9]{1,2} ?%) (?:of )?(?:the )?(?:time|runs)",
        "(?:[0-9]{1,4}|one|once) (?:run |time )?(?:out of|of|in) (?:[0-9]{1,4}|three|five|ten) (?:runs|times|tries)",
    ),
}  # fmt: skip
# What the reporter says does not happen.
_DENIED = (
    f"(?:no|without(?: any| an?)?|{_NOT}(?: get| see| raise| throw)?(?: any| an?)?) "
    "(?:errors?(?! message| text)|exceptions?|crash*|seg ?fault*|hangs?|fail*|raise|throw)"
    "(?: or (?:errors?|exceptions?|crash*|warnings?))?",
)
_MAX_PROSE = 100_000


def _compiled(phrases: tuple[str, ...]) -> re.Pattern[str]:
    pattern = "|".join(phrases).replace("*n't", r"\w{1,6}n't").replace("*", r"\w{0,12}+")
    return re.compile(r"\b(?:" + pattern.replace("~", r"(?:[\w=.]{0,40}\w ){0,3}") + r")\b", re.I)


_PATTERNS = {complaint: _compiled(phrases) for complaint, phrases in _PHRASES.items()}
_DENIAL = _compiled(_DENIED)


def complaints_in(sentences: str) -> set[Complaint]:
    text = _DENIAL.sub("-", " ".join(sentences[:_MAX_PROSE].replace("`", "").replace("*", "").split()))
    return {complaint for complaint, pattern in _PATTERNS.items() if pattern.search(text)}
