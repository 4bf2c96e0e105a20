"""The URLs that the model may fetch: those it was given, and none that it composed."""

import re
from collections.abc import Iterable, Iterator
from urllib.parse import unquote, urlsplit

from deerflow_nb.web.errors import WebError

_BODY = r"[^\s<>\"`，。；！？、（）【】《》「」“”]"
URL = re.compile(rf"(?:https?://|(?<![A-Za-z0-9@./-])www\.){_BODY}+", re.I)
_WITHOUT_SCHEME = re.compile(
    rf"(?<![A-Za-z0-9_@./-])(?:[a-z0-9-]{{1,63}}\.){{1,5}}(?:com|org|net|gov|edu|int|io|ai|dev|cn|uk|de|eu)"
    rf"(?![A-Za-z0-9_@(-]|\.[a-z])(?:/{_BODY}*)?"
)


def trimmed(url: str) -> str:
    """Without the punctuation of the sentence around it. Brackets that the URL opened stay."""
    depth = 0
    for bracket in re.finditer(r"[()\[\]]", url):
        depth += 1 if bracket[0] in "([" else -1
        if depth < 0:
            url = url[: bracket.start()]
            break
    return url.rstrip(".,;:!?'*|’。，")


def canonical(url: str) -> str:
    """What spellings of one URL have in common. For comparing, never for sending."""
    try:
        parts = urlsplit(url.strip())
    except ValueError:
        return url
    host = parts.netloc.lower().removesuffix({"http": ":80", "https": ":443"}.get(parts.scheme, ""))
    return unquote(f"{parts.scheme}://{host}{parts.path or '/'}?{parts.query}")


def urls_in(text: str) -> Iterator[str]:
    for match in (*URL.finditer(text), *_WITHOUT_SCHEME.finditer(text)):
        # Chinese puts no space after a URL, yet a path may be Chinese too: both readings were given.
        for url in dict.fromkeys(map(trimmed, [match[0], re.split(r"[\u3400-\u9fff]", match[0])[0]])):
            yield _with_scheme(url)


def _with_scheme(url: str) -> str:
    return url if re.match(r"[A-Za-z]+://", url) else f"https://{url}"


class AllowedUrls:
    def __init__(self, urls: Iterable[str] = ()) -> None:
        self._given: dict[str, str] = {}
        self.add(urls)

    def add(self, urls: Iterable[str]) -> None:
        """Search hits, a page's links, or `urls_in` the user's words. Never anything that a model wrote."""
        for url in urls:
            self._given.setdefault(canonical(url), url.strip().partition("#")[0])

    def resolve(self, url: str) -> str:
        """The URL as it was given. Fetch that one, so that not even the model's spelling leaves the machine."""
        url = _with_scheme(url.strip().strip("<>"))
        for spelling in (url, trimmed(url)):
            if given := self._given.get(canonical(spelling)):
                return given
        raise WebError(
            "That URL did not come from the user, a search result or a fetched page. "
            "Use one exactly as it was given, or search for it."
        )
