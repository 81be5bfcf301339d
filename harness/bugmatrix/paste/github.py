"""An issue and its comments, from GitHub's REST API."""

import datetime
import os
import re
import time
from typing import TypeVar
from urllib.parse import urlsplit

import msgspec
import requests
from msgspec import Struct

from bugmatrix.environment.tools.index import certificates, without_secrets
from bugmatrix.errors import BadInput, Unavailable
from bugmatrix.paste import text as reading
from bugmatrix.paste.thread import Thread
from bugmatrix.progress import notify

T = TypeVar("T")
_PUBLIC = "https://api.github.com"
_REPOSITORY = r"(?P<repository>[\w-]+/(?!\.+[/#])[\w.-]+)"
_SHORT = re.compile(rf"{_REPOSITORY}#(?P<number>\d+)")
_LONG = re.compile(
    rf"(?:https?://)?(?P<host>[\w.:-]+)/{_REPOSITORY}/(?:issues|pull)/(?P<number>\d+)([/?#].*)?"
)
_SAVE_IT = "Save the page's text, and give that file."
_TIMEOUT, _LONGEST_WAIT, _MOST_PAGES = (10, 30), 60, 100


class _User(Struct):
    login: str = ""


class _Comment(Struct):
    body: str | None = None
    user: _User | None = None


class _Issue(_Comment, kw_only=True):
    title: str
    html_url: str | None = None
    created_at: datetime.datetime | None = None


def is_reference(source: str) -> bool:
    return bool(
        re.match(r"https?://", source) or _SHORT.fullmatch(source) or _LONG.fullmatch(source)
    )


def fetch_thread(reference: str) -> Thread:
    found = _SHORT.fullmatch(reference) or _LONG.fullmatch(reference)
    if not found:
        raise BadInput(f"{reference} is not the address of an issue", _SAVE_IT)
    api = os.environ.get("GITHUB_API_URL", "").rstrip("/") or _PUBLIC
    host = found.groupdict().get("host", "github.com").lower().removeprefix("www.")
    if host != "github.com" and api == _PUBLIC:
        hint = "For GitHub Enterprise, set GITHUB_API_URL. Otherwise save the page's text."
        raise BadInput(f"{reference} is not on github.com", hint)
    with requests.Session() as session:
        client = _Client(session, api, reference)
        asked = f"{api}/repos/{found['repository']}/issues/{found['number']}"
        # Where the repository or the issue has moved, the answer comes from its new address.
        issue, response = client.get(asked, _Issue)
        posts: list[_Comment] = [issue]
        page: str | None = f"{response.url.partition('?')[0]}/comments?per_page=100"
        for _ in range(_MOST_PAGES):
            if page is None:
                break
            comments, response = client.get(page, list[_Comment])
            posts += comments
            page = response.links.get("next", {}).get("url")
    bodies = [reading.clean(post.body or "") for post in posts]
    title = reading.tidy(issue.title)
    return Thread(
        (f"{title}\n\n{bodies[0]}", *bodies[1:]),
        title,
        issue.html_url or f"https://{host}/{found['repository']}/issues/{found['number']}",
        issue.created_at.date() if issue.created_at else None,
        tuple(post.user.login for post in posts if post.user),
    )


class _Client:
    def __init__(self, session: requests.Session, api: str, reference: str) -> None:
        self._session, self._api, self._reference = session, api, reference
        self._token = (os.environ.get("GITHUB_TOKEN") or os.environ.get("GH_TOKEN") or "").strip()
        self._room = reading.MAX_BYTES
        session.verify = certificates() or True
        session.headers.update(
            {
                "Accept": "application/vnd.github+json",
                "X-GitHub-Api-Version": "2022-11-28",
                "User-Agent": "bugmatrix",
            }
        )

    def get(self, url: str, kind: type[T]) -> tuple[T, requests.Response]:
        try:
            response = self._ask(url)
            if (wait := _wait(response)) is not None and wait <= _LONGEST_WAIT:
                notify(f"GitHub's rate limit is reached. Waiting {wait} s.")
                time.sleep(wait)
                response = self._ask(url)
            self._check(response)
            return msgspec.json.decode(self._read(response), type=kind), response
        except requests.RequestException as error:
            api = without_secrets(self._api)
            raise Unavailable(
                f"{api} can't be reached ({type(error).__name__}). {_SAVE_IT}"
            ) from None
        except msgspec.DecodeError:
            api = without_secrets(self._api)
            raise Unavailable(f"{api} doesn't answer as GitHub's API does") from None

    def _ask(self, url: str) -> requests.Response:
        # The token goes to the API alone. On a redirect to another host, requests drops it.
        is_own = self._token and urlsplit(url)[:2] == urlsplit(self._api)[:2]
        headers = {"Authorization": f"Bearer {self._token}"} if is_own else {}
        return self._session.get(url, headers=headers, timeout=_TIMEOUT, stream=True)

    def _read(self, response: requests.Response) -> bytes:
        parts = []
        for part in response.iter_content(1 << 16):
            self._room -= len(part)
            if self._room < 0:
                raise reading.too_large(self._reference)
            parts.append(part)
        return b"".join(parts)

    def _check(self, response: requests.Response) -> None:
        status, reference = response.status_code, self._reference
        if (wait := _wait(response)) is not None:
            more = "" if self._token else ", or set GITHUB_TOKEN for a higher limit"
            minutes = max(1, -(-wait // 60))
            raise Unavailable(f"GitHub's rate limit is reached. Try again in {minutes} min{more}.")
        if status == 401:
            raise BadInput("GitHub refuses the token", "Renew or unset GITHUB_TOKEN and GH_TOKEN.")
        if status in (403, 404):
            hint = "Check the number. A private repository needs GITHUB_TOKEN, and a discussion"
            cause = f"GitHub shows no issue {reference} (HTTP {status})"
            raise BadInput(cause, f"{hint} has to be saved as text.")
        if status == 410:
            raise BadInput(f"{reference} has been deleted", "Give a saved copy, if there is one.")
        if status != 200:
            raise Unavailable(f"GitHub answers HTTP {status} for {reference}. Try again later.")


def _wait(response: requests.Response) -> int | None:
    """The seconds to wait, if the answer is that of a rate limit."""
    headers = response.headers
    if response.status_code not in (403, 429):
        return None
    if headers.get("retry-after", "").isdecimal():
        return int(headers["retry-after"])
    reset = headers.get("x-ratelimit-reset", "")
    if headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        return max(0, int(reset) - int(time.time())) + 1
    is_limit = response.status_code == 429 or "rate limit" in response.text[:2000].lower()
    return _LONGEST_WAIT + 1 if is_limit else None
