"""Sending texts to a model server: in batches, with retries, and within a time limit.

No message here repeats the server's own, which may quote a document or the key.
"""

import re
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, Generic, TypeVar

import requests
import tenacity
from requests.adapters import HTTPAdapter
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from core.background import in_background
from core.errors import RefdeskError
from core.settings.model_servers import ModelServer

Result = TypeVar("Result")
PARALLEL_REQUESTS = 4
_CONNECT_SECONDS = 10
_KEPT_CONNECTIONS = 64
# The shares of a text that are tried in turn, if the server cannot take it whole.
_SHARES = (1, 0.75, 0.5, 0.25, 0.1, 0.02)
_LEAST_CHARACTERS = 40
# Servers have no status in common for a text or a batch that is too large. Ollama reports a NaN as an error.
_UNFIT = re.compile(
    r"too (?:large|long|many)|context.?(?:length|size|window)|batch size|\bnan\b"
    r"|max(?:imum)?\b.{0,40}(?:tokens|length)|(?:less than|at most) \d+ (?:tokens|characters|items)"
)


class ServerError(RefdeskError):
    """A model server gave no usable reply."""

    def __init__(self, server: ModelServer, what: str, wait: float = 0) -> None:
        super().__init__(f"The server at {server.endpoint} ({server.table}) {what}.")
        self.wait = wait
        """The seconds for which it asked to be left alone."""


class UnfitError(ServerError):
    """The server could not handle these texts, but may handle fewer or shorter ones."""


class RefusedError(ServerError):
    """The server, or a firewall before it, turned the request down. The cause may be the set-up, or one text."""


class _PassingError(ServerError):
    """The same request may work a little later."""


@dataclass(frozen=True, kw_only=True)
class RetryPolicy:
    seconds: float
    """For all requests of one call, with their retries."""
    attempts: int
    """A rate limit that says how long to wait is obeyed until the time is up, however often it comes."""
    first_pause: float


def policy_for_questions(server: ModelServer) -> RetryPolicy:
    return RetryPolicy(seconds=server.timeout, attempts=3, first_pause=0.05)


@dataclass(frozen=True, kw_only=True)
class Call(Generic[Result]):
    """One job for a server, which gives a result for each text."""

    server: ModelServer
    policy: RetryPolicy
    request: Callable[[list[str], float], dict[str, Any]]
    """Makes the body for some texts. It is also told the share to which they were cut."""
    read: Callable[[Any, int], list[Result]]
    """Takes the results for so many texts from a reply, in the texts' order."""

    def results(self, texts: Sequence[str]) -> list[Result]:
        """Return the result for each text, or raise a `ServerError` by the end of the policy's time."""
        deadline, size = time.monotonic() + self.policy.seconds, self.server.batch
        batches = [texts[start : start + size] for start in range(0, len(texts), size)]
        results: list[Result] = []
        for first in range(0, len(batches), PARALLEL_REQUESTS):
            # A socket's timeout covers neither the look-up of a name nor a reply that trickles in.
            running = [
                in_background(partial(self._results_of_batch, batch, deadline))
                for batch in batches[first : first + PARALLEL_REQUESTS]
            ]
            for future in running:
                try:
                    results += future.result(max(deadline - time.monotonic(), 0))
                except TimeoutError:
                    raise self._too_slow() from None
        return results

    def _results_of_batch(self, texts: Sequence[str], deadline: float) -> list[Result]:
        """Return a batch's results. If the server finds it unfit, halve it, and cut a text that is unfit alone."""
        if len(texts) > 1:
            with suppress(UnfitError):
                return self._ask(texts, 1, deadline)
            half = len(texts) // 2
            return self._results_of_batch(texts[:half], deadline) + self._results_of_batch(texts[half:], deadline)
        for share in _SHARES[:-1]:
            with suppress(UnfitError):
                return self._ask(texts, share, deadline)
        return self._ask(texts, _SHARES[-1], deadline)

    def _ask(self, texts: Sequence[str], share: float, deadline: float) -> list[Result]:
        """Send this share of each text, and try again after a failure that may pass."""
        # Hosted APIs refuse an empty text.
        cut = [shortened(text, share, _LEAST_CHARACTERS) if text.strip() else "-" for text in texts]
        back_off = tenacity.wait_exponential(self.policy.first_pause) + tenacity.wait_random(0, self.policy.first_pause)
        failures = 0

        def should_stop(state: tenacity.RetryCallState) -> bool:
            nonlocal failures
            failures += not _wait_asked_for(state)
            return failures >= self.policy.attempts or time.monotonic() + state.upcoming_sleep >= deadline

        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(_PassingError),
            wait=lambda state: _wait_asked_for(state) or back_off(state),
            stop=should_stop,
            reraise=True,
        )
        return self.read(retrying(self._post, self.request(cut, share), deadline), len(texts))

    def _post(self, body: dict[str, Any], deadline: float) -> Any:
        """Make one request, and return its reply's JSON."""
        if (left := deadline - time.monotonic()) <= 0:
            raise self._too_slow()
        try:
            response = _session().post(
                self.server.endpoint,
                json=body,
                # Without `auth`, the library would send what it finds in .netrc.
                auth=self._authorize,
                timeout=(min(left, _CONNECT_SECONDS), left),
                # A redirect would take the texts to another host.
                allow_redirects=False,
            )
        except requests.exceptions.SSLError:
            remedy = "Check that it speaks https, and name a private authority's certificate in REQUESTS_CA_BUNDLE"
            raise ServerError(self.server, f"has no certificate that is trusted. {remedy}") from None
        except requests.ReadTimeout:
            raise self._too_slow() from None
        except requests.RequestException as error:
            what = f"cannot be reached ({type(error).__name__}). Check that it runs, and the url"
            raise _PassingError(self.server, what) from None
        except OSError:
            raise ServerError(self.server, "was not asked, since REQUESTS_CA_BUNDLE names no readable file") from None
        if response.status_code != 200:
            raise _error_of(self.server, response)
        try:
            return response.json()
        except ValueError:
            raise ServerError(self.server, "replied with something other than JSON. Check the url") from None

    def _authorize(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        key = self.server.key
        if not (key.isascii() and key.isprintable()):
            what = f"was not asked, since {self.server.key_variable} holds a line break or a character outside ASCII"
            raise ServerError(self.server, what)
        if key:
            request.headers["Authorization"] = f"Bearer {key}"
        return request

    def _too_slow(self) -> ServerError:
        return ServerError(self.server, f"took over {self.policy.seconds:g} seconds")


def shortened(text: str, share: float, least: int) -> str:
    """Return this share of a text from its start, but at least so many characters."""
    return text[: max(round(share * len(text)), least)]


def in_order(server: ModelServer, entries: list[Any], count: int) -> list[dict[str, Any]]:
    """Return a reply's entries in the order of the texts, or raise unless each text has exactly one."""
    if len(entries) != count:
        raise ServerError(server, f"returned {len(entries)} results for {count} texts")
    by_index = {}
    for entry in entries:
        match entry:
            case {"index": int(index)}:
                by_index[index] = entry
    if by_index.keys() != set(range(count)):
        raise ServerError(server, 'did not say by "index" which text each result is for')
    return [by_index[index] for index in range(count)]


def _error_of(server: ModelServer, response: requests.Response) -> ServerError:
    """Return the error that a reply other than 200 stands for."""
    status, wait = response.status_code, _retry_after(response)
    message = response.content[:2000].decode(errors="replace").lower()
    if status == 413 or (status in (400, 422, 500) and _UNFIT.search(message)):
        return UnfitError(server, f"cannot handle even one short text (HTTP {status}). See its own log")
    if status in (401, 403):
        return RefusedError(server, f"refused the key (HTTP {status}). Check {server.key_variable}")
    if status in (404, 405):
        return ServerError(server, f'has no such path, or no model "{server.model}" (HTTP {status}). Check both')
    if status == 429:
        return _PassingError(server, "is over its rate limit or quota (HTTP 429)", wait)
    if status == 501:
        return ServerError(server, "was not started with this API turned on (HTTP 501)")
    if status >= 500 or status == 408:
        return _PassingError(server, f"failed (HTTP {status}). See its own log", wait)
    if response.is_redirect:
        return ServerError(server, f"redirects (HTTP {status}), which is not followed. Set url to the final address")
    return RefusedError(server, f"refused the request (HTTP {status}). Check the settings, and see its own log")


def _retry_after(response: requests.Response) -> float:
    """Return the seconds that the reply asks to wait, or 0."""
    try:
        return Retry().parse_retry_after(response.headers.get("Retry-After", "0"))
    except InvalidHeader:
        return 0


def _wait_asked_for(state: tenacity.RetryCallState) -> float:
    error = state.outcome.exception() if state.outcome else None
    return error.wait if isinstance(error, ServerError) else 0


@cache
def _session() -> requests.Session:
    """Return the one session, which keeps its connections open between questions."""
    session = requests.Session()
    for scheme in ("http://", "https://"):
        session.mount(scheme, HTTPAdapter(pool_maxsize=_KEPT_CONNECTIONS))
    return session
