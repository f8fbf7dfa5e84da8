"""Dates in any spelling that cannot be mistaken."""

import datetime
import re
from collections.abc import Iterable
from functools import lru_cache

from dateutil import parser

from mastotherm.core.errors import ReadError, name_some
from mastotherm.core.options import DateOrder

_EXCEL_EPOCH = datetime.date(1899, 12, 30)
_TIME_OF_DAY = re.compile(r"(?<=\d)[ T]([01]?\d|2[0-3]):[0-5]\d(:[0-5]\d(\.\d+)?)?$")
_UNLIKE_DEFAULTS = (datetime.datetime(2000, 1, 1), datetime.datetime(2004, 3, 3))


def parse_dates(texts: Iterable[str], order: str | None) -> dict[str, datetime.date]:
    """Parse one column's dates. A single 13/02/2020 settles whether all come day first."""
    readings = {text: _readings(text) for text in dict.fromkeys(texts)}
    if unreadable := [text for text, each in readings.items() if not any(each.values())]:
        raise ReadError(
            f"cannot read {name_some(map(repr, unreadable))} as a date.\nWrite it as 2020-12-31."
        )
    orders = [DateOrder(order)] if order else list(DateOrder)
    fitting = [each for each in orders if all(dates[each] for dates in readings.values())]
    if not fitting:
        misfits = [next(text for text in readings if not readings[text][each]) for each in orders]
        claims = (f"{text!r} is not {each}" for text, each in zip(misfits, orders, strict=True))
        raise ReadError(f"{', and '.join(claims)}.\nWrite the dates as 2020-12-31.")
    doubtful = [text for text in readings if len({readings[text][each] for each in fitting}) > 1]
    if doubtful:
        raise ReadError(
            f"{name_some(map(repr, doubtful), most=3)} could be day first or month first.\n"
            "Say which with --dates day-first or --dates month-first."
        )
    return {text: date for text, dates in readings.items() if (date := dates[fitting[0]])}


def is_date(text: str) -> bool:
    """Tell whether a text is a whole date, in either order."""
    return any(_readings(text).values())


def _readings(text: str) -> dict[DateOrder, datetime.date | None]:
    day = _TIME_OF_DAY.sub("", text)  # so that a large table has few different texts to parse
    return {order: _parse(day, order) for order in DateOrder}


@lru_cache(maxsize=2**15)
def _parse(text: str, order: DateOrder) -> datetime.date | None:
    """Return the date, or None unless the text is a whole date that fits this order."""
    if re.fullmatch(r"[2-6]\d{4}([.,]\d+)?", text):  # Excel's days, in a cell without a format
        return _EXCEL_EPOCH + datetime.timedelta(int(text[:5]))
    if re.fullmatch(r"\d{6}", text):  # the year could be at either end
        return None
    numeric = re.match(r"(\d\d?)[-/. ]+(\d\d?)[-/. ]+\d", text)
    day_first = order is DateOrder.DAY_FIRST and not re.match(r"\d{4}", text)
    if numeric and int(numeric[2 if day_first else 1]) > 12:
        return None  # dateutil would quietly swap them
    try:
        one, other = (
            parser.parse(text, default=default, dayfirst=day_first, ignoretz=True).date()
            for default in _UNLIKE_DEFAULTS
        )
    except ValueError, OverflowError:
        return None
    return one if one == other else None
