"""Getting a page from the web as text, within bounds. httpx is imported only when one is asked for."""

import re
import time
import warnings
from collections.abc import Callable
from concurrent.futures import wait
from dataclasses import dataclass
from typing import TYPE_CHECKING
from urllib.parse import urljoin

from pilotage import __version__
from pilotage.records.errors import ToolError

if TYPE_CHECKING:
    import httpx

MAX_BYTES = 3_000_000
MAX_SECONDS = 30.0
MAX_REDIRECTS = 5
_HEADERS = {
    "User-Agent": f"Pilotage/{__version__}",
    "Accept": "text/markdown, text/html;q=0.9, */*;q=0.5",
    "Accept-Encoding": "identity",  # a small packed reply could unpack to far more than the limit
}
_ADDRESS = re.compile(r"""(?:\bhttps?://|(?<![\w./@-])(?:www\.|localhost:\d|127\.0\.0\.1:\d))[^\s<>"`]*""", re.I)
_TEXT_TYPE = re.compile(r"text/.*|application/(?:.*[+-])?(?:json|ndjson|xml|yaml|toml|javascript|sh)|")
_NOT_CONTENT = "title, script, style, template, svg, iframe, nav, body > footer, [hidden]:not([hidden=until-found])"


@dataclass(frozen=True)
class Page:
    """`url` is where it was found, after redirects. One that `is_cut` was over `MAX_BYTES`."""

    url: str
    text: str
    is_cut: bool


def address(url: str) -> str:
    """An address in the one spelling that policies, the person and the server all get."""
    import httpx

    try:
        parsed = httpx.URL(url.strip())
    except (httpx.InvalidURL, UnicodeError) as error:
        raise ToolError(f"{url!r:.200} is no web address: {error}") from None
    if parsed.scheme not in ("http", "https") or not parsed.raw_host or not 0 < (parsed.port or 80) < 65536:
        raise ToolError(f"{url!r:.200} is no web address. Give one that begins with https:// or http://.")
    if parsed.userinfo:
        raise ToolError("An address with a user name or a password in it is not fetched. Leave those out.")
    return str(parsed.copy_with(fragment=None, raw_path=parsed.raw_path))


def addresses_in(text: str) -> set[str]:
    """Each with and without the punctuation after it, which may be the sentence's."""
    found = set()
    for written in _ADDRESS.findall(text.replace("](", "] (")):
        ends = range(len(written.rstrip(".,;:!?)]}'*\u2019\u201d")), len(written) + 1)
        schemes = [""] if re.match("https?://", written, re.I) else ["http://", "https://"]
        for spelling in (scheme + written[:end] for end in ends[:5] for scheme in schemes):
            try:
                found.add(address(spelling))
            except ToolError:
                continue
    return found


def site(url: str) -> str:
    """The scheme, host and port of an `address`."""
    return "/".join(url.split("/")[:3])


def stays_on_site(url: str, target: str) -> bool:
    """A redirect may add or drop `www.`, and go from http to https."""
    old, new = (site(each).replace("://www.", "://") for each in (url, target))
    return new in (old, old.replace("http://", "https://"))


def fetch(url: str, admit_redirect: Callable[[str, str], None], pulse: Callable[[], None]) -> Page:
    """`admit_redirect` gets each redirect's source and target, and `pulse` is called all the time. Both may raise."""
    deadline = time.monotonic() + MAX_SECONDS
    for _ in range(MAX_REDIRECTS + 1):
        response, body = _get(url, deadline - time.monotonic(), pulse)
        if not response.next_request:
            return _page(url, response, body)
        admit_redirect(url, target := address(str(response.next_request.url)))
        url = target
    raise ToolError(f"{url} is still not the page after {MAX_REDIRECTS} redirects, the limit.")


def _get(url: str, seconds: float, pulse: Callable[[], None]) -> tuple["httpx.Response", bytes]:
    """httpx limits only each single read. A task can be given a limit for all of them, and be interrupted."""
    import anyio
    import httpx
    from anyio.from_thread import start_blocking_portal

    async def request() -> tuple[httpx.Response, bytes]:
        body = bytearray()
        with anyio.fail_after(seconds):
            async with httpx.AsyncClient(headers=_HEADERS, timeout=None) as client, client.stream("GET", url) as reply:
                if not reply.next_request and _is_readable(reply):
                    async for part in reply.aiter_bytes():
                        body += part
                        if len(body) > MAX_BYTES:
                            break
        return reply, bytes(body)

    try:
        with start_blocking_portal() as portal:
            pending = portal.start_task_soon(request)
            while not wait([pending], 0.1).done:
                pulse()
            return pending.result()
    except TimeoutError:
        raise ToolError(f"{url} did not arrive in {MAX_SECONDS:g} s, the limit.") from None
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
        raise ToolError(f"Cannot fetch {url}: {str(error) or type(error).__name__}") from None


def _type(response: "httpx.Response") -> str:
    return str(response.headers.get("content-type", "")).partition(";")[0].strip().lower()


def _is_readable(response: "httpx.Response") -> bool:
    packing = response.headers.get("content-encoding", "identity").lower()
    return response.is_success and bool(_TEXT_TYPE.fullmatch(_type(response))) and packing in ("identity", "gzip")


def _page(url: str, response: "httpx.Response", body: bytes) -> Page:
    from httpx import codes

    if not response.is_success:
        raise ToolError(f"{url} answers {response.status_code} {codes.get_reason_phrase(response.status_code)}.")
    is_html = _type(response) in ("text/html", "application/xhtml+xml")
    if is_html:
        text = _markdown(url, body[:MAX_BYTES], response.charset_encoding)
    else:
        text = body[:MAX_BYTES].decode(response.encoding or "utf-8", "replace").removeprefix("\ufeff")
    if not _is_readable(response) or "\0" in text:
        raise ToolError(f"{url} is not text, but {_type(response) or 'of no known type'!r:.60}. Only text is fetched.")
    if is_html and not text:
        raise ToolError(f"{url} holds no text. It may need scripts, which are not run.")
    return Page(url, text, len(body) > MAX_BYTES)


def _markdown(url: str, html: bytes, encoding: str | None) -> str:
    from bs4 import BeautifulSoup
    from markdownify import MarkdownConverter

    with warnings.catch_warnings(action="ignore"):  # its advice is for programmers
        soup = BeautifulSoup(html, "html.parser", from_encoding=encoding)
    for element in soup.select(_NOT_CONTENT):
        element.extract()
    for link in soup.select("a[href]"):
        link["href"] = _absolute(url, str(link["href"]))
    for image in soup.select("img"):
        image.replace_with(str(image.get("alt", "")))
    mains = soup.select("main, [role=main]")
    content = mains[0] if len(mains) == 1 and mains[0].get_text(strip=True) else soup
    converter = MarkdownConverter(heading_style="ATX", escape_underscores=False, escape_asterisks=False)
    try:
        return re.sub(r"\n{3,}", "\n\n", converter.convert_soup(content)).strip()
    except RecursionError:  # tags that are never closed nest ever deeper
        return content.get_text("\n", strip=True)


def _absolute(url: str, link: str) -> str:
    """Empty for a link that leads to no other page, which is then left as its text."""
    try:
        target = "" if link.startswith("#") else urljoin(url, link)
    except ValueError:
        return ""
    return target if target.startswith("http") else ""
