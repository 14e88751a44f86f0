"""What the registry's and Connect's REST clients share."""

import ssl
from collections import deque
from collections.abc import Collection
from typing import Any, TypeVar
from urllib.parse import quote

import httpx

from messina.config.services import HttpSettings
from messina.core.errors import MessinaError, UnavailableError

_TIMEOUT = httpx.Timeout(30, connect=5)
_Self = TypeVar("_Self", bound="RestClient")


def segment(name: str) -> str:
    """Make `name` one step of a URL's path, whatever it contains."""
    return quote(name, safe="").replace(".", "%2E") if set(name) == {"."} else quote(name, safe="")


class RestClient:
    service: str
    """The name that messages use."""
    passing_statuses: Collection[int] = (408, 429)
    """Statuses below 500 after which the same request may succeed."""

    def __init__(self, settings: HttpSettings) -> None:
        password = settings.password.reveal() if settings.password else ""
        self._urls = deque(settings.urls)
        try:
            for url in self._urls:
                httpx.URL(url)
            self._http = httpx.Client(
                auth=(settings.user, password) if settings.user else None,
                verify=ssl.create_default_context(cafile=settings.ca),
                timeout=_TIMEOUT,
            )
        except (OSError, httpx.InvalidURL) as error:
            raise MessinaError(
                f"Cannot use the settings of {self.service}: {error}", "Check `url` and `ca`."
            ) from error

    @property
    def _url(self) -> str:
        """The instance that answered last."""
        return self._urls[0]

    def close(self) -> None:
        self._http.close()

    def __enter__(self: _Self) -> _Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _request(
        self,
        method: str,
        path: str,
        body: Any = None,
        *,
        accept: Collection[int] = (),
        zipped: bytes | None = None,
    ) -> httpx.Response:
        """Return a response that succeeded, or whose status is in `accept`."""
        headers = {"Content-Type": "application/zip"} if zipped else None
        response = self._send(method, path, json=body, content=zipped, headers=headers)
        status = response.status_code
        if _is_from_no_api(response):
            raise UnavailableError(
                f"{method} {path} got HTTP 404 at {self._url}, where {self.service} does not serve",
                "Wait if the service is starting. Otherwise check `url`.",
            )
        if response.is_success or status in accept:
            return response
        if status in (401, 403):
            raise MessinaError(
                f"The login to {self.service} at {self._url} was refused",
                "Check the user and the password.",
            )
        passing = response.is_server_error or status in self.passing_statuses
        raise (UnavailableError if passing else MessinaError)(
            f"{method} {path} got HTTP {status} from {self.service}: {reason(response)}",
            f"The log of {self.service} may say more.",
        )

    def _send(self, method: str, path: str, **content: Any) -> httpx.Response:
        """Every request is safe to repeat, so one that an instance fails goes to the next."""
        failures, response = [], None
        for _ in range(len(self._urls)):
            target = self._url + path if path.startswith("/") else path
            try:
                response = self._http.request(method, target, **content)
                if not (response.is_server_error or _is_from_no_api(response)):
                    return response
            except httpx.UnsupportedProtocol as error:
                raise MessinaError(
                    f"{self._url} is not a URL for {self.service}",
                    "Begin the URL with http:// or https://.",
                ) from error
            except httpx.HTTPError as error:
                failures.append(f"{self._url}: {error}")
            self._urls.rotate(-1)
        if response is not None:
            return response
        raise UnavailableError(
            f"No answer from {self.service} at {'; nor at '.join(failures)}",
            "Check that the service is running and can be reached from here.",
        )

    def _json(self, response: httpx.Response) -> Any:
        try:
            return response.json()
        except ValueError:
            raise MessinaError(
                f"{self._url} did not answer in JSON",
                f"Check that this URL is the API of {self.service}.",
            ) from None


def _is_from_no_api(response: httpx.Response) -> bool:
    """A worker that is starting, like a proxy with no route, says 404 of what does exist."""
    is_json = "json" in response.headers.get("Content-Type", "") or response.content[:1] == b"{"
    return response.status_code == 404 and not is_json


def reason(response: httpx.Response) -> str:
    try:
        return str(response.json()["message"])
    except (ValueError, KeyError, TypeError):
        return response.text[:200] or response.reason_phrase
