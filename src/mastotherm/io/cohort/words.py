"""The words in paths that name no patient: views, visits, batches and a camera's counters."""

import calendar
import re
from functools import lru_cache

from mastotherm.core.types import View


def _whole(pattern: str) -> re.Pattern[str]:
    """Match only where no letter adjoins."""
    return re.compile(rf"(?<![^\W\d_])(?:{pattern})(?![^\W\d_])", re.IGNORECASE)


GAP = " _.,()[]-"
_NUMBER = r"[ _.#-]*\d+"
_MARK = r"(?:[ _.#-]*\d+|[ _.#-]+[a-z])"
_VIEW_WORDS = {
    View.FRONTAL: "frontal|front|anterior",
    View.LEFT45: "left[ _-]?45|obl(?:ique)?[ _-]?left|left[ _-]?oblique",
    View.RIGHT45: "right[ _-]?45|obl(?:ique)?[ _-]?right|right[ _-]?oblique",
    View.LEFT90: "left[ _-]?90|left[ _-]?lateral|lateral[ _-]?left",
    View.RIGHT90: "right[ _-]?90|right[ _-]?lateral|lateral[ _-]?right",
}
_WEEKDAYS = "monday|tuesday|wednesday|thursday|friday|saturday|sunday"
_MONTHS = "|".join(filter(None, (*calendar.month_name, *calendar.month_abbr, "sept")))

VIEW = _whole("|".join(f"(?P<{view}>{words})" for view, words in _VIEW_WORDS.items()))
DATE = re.compile(r"(?<!\d)(19|20)\d\d[-_.](0[1-9]|1[0-2])[-_.](0[1-9]|[12]\d|3[01])(?!\d)")
FRAME = _whole(f"frame{_NUMBER}")
PROTOCOL = _whole("(?P<static>static|est[aá]tic[ao])|(?P<dynamic>dynamic|din[aâá]mic[ao])")
#: One of a patient's visits.
VISIT = _whole(
    rf"(?:visita?|follow[ _-]?up|time[ _-]?point){_MARK}?|baseline|(?:pre|post)[ _-]?op"
    r"|(?:first|second|third)[ _-]visit"
)
FIRST_VISIT = _whole("baseline|before|pre|first")
#: A time at which many patients may have come.
DAY = _whole(
    rf"{_WEEKDAYS}|morning|afternoon|evening|(?:day|week|month|year){_NUMBER}"
    rf"|\d\d?[-_.]\d\d?[-_.](?:19|20)\d\d|(?:{_MONTHS})[ _-]?(?:19|20)\d\d"
)
#: These may be visits or times, but also a patient's ID or a part of it.
PERHAPS_VISIT = _whole(rf"(?:exam|session){_MARK}|[vt]\d|pre|post|before|after")
PERHAPS_DAY = _whole(
    rf"{_MONTHS}|mon|tue|wed|thu|fri|sat|sun|spring|summer|autumn|winter"
    r"|(?:19|20)\d\d(?:[01]\d[0-3]\d|-0[1-9]|-1[0-2])?"
)
#: A part of the cohort, within which the IDs may start again.
BATCH = _whole(
    r"(?:batch|part|set|split|fold|group|grp|site|clinic|cent(?:re|er)|hospital|cohort|room|camera"
    r"|cam|class|lot)(?:[ _.#-]*\d+|[ _.#-]+\w+|(?-i:[A-Z]))?"
    r"|train(?:ing)?|test(?:ing)?|val|valid|validation|old|new"
    r"|abnormal|suspicious|unhealthy|diseased|tumou?r|lesion|unknown|other|cases|controls"
)
#: Says what a file holds, and not whose it is.
GENERIC = _whole(
    r"ir|dn|img|images?|imagem|imagens|flir|dsc|dc|msx|pic|pictures?|photos?|scans?|captures?|shots?"
    r"|snap(?:shot)?s?|therm(?:al|o|ograms?|ography)?|temp(?:eratures?)?|matri(?:x|ces|z|zes)"
    r"|data(?:set)?|raw|exports?|files?|records?|rec|seq|sequence|video|film|frames?|views?|exams?"
    r"|breasts?|left|right|lateral|oblique|side|rest|cold|cool(?:ed|ing)?"
    r"|colou?r|copy|extra|again|repeat|retake|csv|txt|tiff?|npy|jpe?g|png|patients|subjects"
)
PATIENT = re.compile(
    r"(?:patient|paciente|pat|pac|pt|p|subject|subj|sub|case|participant|volunteer|woman|id)"
    + _NUMBER,
    re.IGNORECASE,
)
#: Letters and a number, as in W12.
CODE = re.compile(r"[^\W\d_]{1,3}[ _-]?\d+")


@lru_cache(maxsize=2**16)
def is_generic(text: str) -> bool:
    """Tell whether a name is only a counter or a common word, as ``IR_0412`` and ``a`` are."""
    rest = GENERIC.sub(" ", text)
    return bool(re.fullmatch(r"[\W\d_]*|[\W_]*[^\W\d_][\W_]*|(?:[\W\d_]*[\W_])[^\W\d_]", rest))


def is_id(text: str) -> bool:
    """Tell whether a name has the form of a patient's ID, as W12 and Patient_7 have."""
    return bool(CODE.fullmatch(text) or PATIENT.fullmatch(text))


def tokens(text: str) -> list[re.Match[str]]:
    """Return the parts of a name between its separators."""
    return list(re.finditer(f"[^{re.escape(GAP)}]+", text))
