"""Hiding the time of a run where a message gives it. Any other time stays."""

import datetime
import re

_UNIX = re.compile(r"(?<![\d.])(\d{10})(?:(?:\d{3}){1,3}|\.\d+)?(?!\d)")
_OF_DAY = re.compile(r"(?<![\d:])([01]\d|2[0-3]):([0-5]\d):([0-5]\d)(?:[.,]\d+)?(?![\d:])")
_DAY = 86400


def without_clock(message: str, start: float, end: float) -> str:
    """`start` and `end` are in Unix time. Cases run in UTC."""
    first, last = int(start), int(end)

    def unix(found: re.Match[str]) -> str:
        return "<time>" if first <= int(found[1]) <= last else found[0]

    def of_day(found: re.Match[str]) -> str:
        seconds = 3600 * int(found[1]) + 60 * int(found[2]) + int(found[3])
        return "<time>" if (seconds - first) % _DAY <= last - first else found[0]

    message = _OF_DAY.sub(of_day, _UNIX.sub(unix, message))
    for moment in (first, last):
        day = datetime.datetime.fromtimestamp(moment, datetime.UTC)
        message = re.sub(rf"{day:%a %b} +0?{day.day} <time> {day.year}", "<time>", message)
        message = re.sub(rf"(?<!\d){day:%Y%m%d}[-_T]?\d{{6}}(?!\d)", "<time>", message)
        message = re.sub(rf"(?<!\d){day:%Y[-/]%m[-/]%d}(?!\d)", "<date>", message)
    return message
