"""The errors of any provider or client library, as one kind that says whether to try again."""

import json
import re
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

from pilotage.llm.transport import TransportError

_OVERFLOW = re.compile(
    r"context[_ ](length|size|window|limit)|prompt is too long|too many (input )?tokens|input token count.* exceeds",
    re.IGNORECASE,
)
_BYTES = re.compile(r"""\bb(['"])((?:\\.|(?!\1)[^\\])*)\1""")
_MESSAGE = re.compile(r'"(?:message|error)": ?("(?:\\.|[^"\\])*")')
# litellm fails to parse an error in Ollama's stream, and calls that a bad request.
_OLLAMA_FAILED = re.compile(r"""unexpected response from Ollama: \{'error': ['"](.*)['"]\}""")
_REMEDIES = {
    401: "Check the API key.",
    403: "Check that the API key may use this model.",
    404: "Check the model's name and the endpoint's address.",
}


# Faults of this machine's set-up, which no second try mends.
_SET_UP = {
    r"CERTIFICATE_VERIFY_FAILED|SSLCertVerificationError": (
        "If a proxy or your own authority signs its certificate, set SSL_CERT_FILE to a PEM file that holds that "
        "authority's certificate."
    ),
    r"^(FileNotFoundError|IsADirectoryError)|NO_CERTIFICATE_OR_CRL_FOUND": "Check SSL_CERT_FILE and SSL_CERT_DIR.",
    r"Unknown scheme for proxy URL": "In ALL_PROXY or HTTPS_PROXY, use http://, https://, socks5:// or socks5h://.",
    r"No module named|package is not installed": "Install it into Pilotage's environment with pip.",
    r"^(UnsupportedProtocol|InvalidURL)": "Check the endpoint's address.",
}
_NO_QUOTA = re.compile(r"\blimit:? 0(?![.,]?\d)", re.IGNORECASE)
_LIMIT_REFUSED = re.compile(
    r"(unsupported|unrecognized|unknown) (parameter|request argument supplied|field):? \W*max_(completion_)?tokens",
    re.IGNORECASE,
)
_REASONING_REFUSED = re.compile(r"`(redacted_)?thinking` block|encrypted.content|type 'reasoning'", re.IGNORECASE)
_SPAN = r"(\d+(?:\.\d+)?) ?(ms|milliseconds?|s|secs?|seconds?|m|mins?|minutes?|h|hours?)(?![a-z])"
_STATED_WAIT = re.compile(rf"(?:(?:try again|retry) (?:in|after)|wait(?: for)?) ((?:{_SPAN} ?)+)", re.IGNORECASE)


class ProviderError(Exception):
    """An error that an endpoint sent, with the attributes of litellm's. One inside a stream has no status."""

    def __init__(self, text: str, status_code: int | None = None, response: Any = None) -> None:
        super().__init__(text.strip() or f"HTTP status {status_code}")
        self.status_code, self.response = status_code, response
        self.body = self.code = None
        with suppress(ValueError, AttributeError, RecursionError):
            data = json.loads(text)
            self.body = data.get("error") or data
            self.code = self.body.get("code")


def explained(error: Exception) -> TransportError:
    whole, code = _decoded(str(error)), str(getattr(error, "code", None) or "")
    kind = type(error).__name__
    # An error inside a stream has no status of its own, but often one as its code.
    status = getattr(error, "status_code", None) or (int(code) if code.isdecimal() and len(code) == 3 else 500)
    if ollama := _OLLAMA_FAILED.search(whole):
        whole, status = ollama[1], 500
    text = _words(getattr(error, "body", None), whole)
    for sign, remedy in _SET_UP.items() if not isinstance(error, ProviderError) else ():
        if re.search(sign, f"{kind} {whole}"):
            return TransportError(f"{re.sub(r'://[^/ ]*@', '://', text)} {remedy}")
    if status == 429 and _NO_QUOTA.search(whole):
        return TransportError("This key's quota for it is zero, so waiting does not help.", no_quota=True)
    if status == 400 and _LIMIT_REFUSED.search(text):
        return TransportError(text, refused="limit")
    if status == 400 and _REASONING_REFUSED.search(text):
        return TransportError(text, refused="reasoning")
    if "insufficient_quota" in code + whole:
        return TransportError(f"{text} Add credit with the provider, or name another model.")
    if status == 429:  # these speak of tokens too, but only one kind never passes
        overflow = "Request too large" in text
    else:
        named = "ContextWindow" in kind or "request_too_large" in whole
        overflow = status == 413 or named or bool(_OVERFLOW.search(f"{code} {text}"))
    if overflow:
        return TransportError(text, overflow=True)
    if status in (408, 409, 429) or status >= 500:
        remedy = " Check that the endpoint is up and its address is right." if "onnect" in kind + text else ""
        return TransportError(text + remedy, retryable=True, retry_after=_retry_after(error, whole))
    if "Provider NOT provided" in text:
        return TransportError("Its provider is unknown. Name the model as provider/model.")
    return TransportError(f"{text} {_REMEDIES.get(status, '')}".strip())


def _decoded(text: str) -> str:
    """litellm quotes a provider's answer as a Python bytes literal."""
    if quoted := _BYTES.search(text):
        with suppress(UnicodeError):
            return quoted[2].encode("ascii").decode("unicode_escape").encode("latin-1").decode()
    return text


def _words(body: object, whole: str) -> str:
    """The provider's own sentence, without the wrapping of JSON and of the libraries."""
    said = whole.partition(" Original exception: ")[0]
    if isinstance(body, dict) and body.get("message"):
        said = str(body["message"])
    elif isinstance(body, str) and body.strip():
        said = body
    if inner := _MESSAGE.search(said):
        with suppress(ValueError):
            said = json.loads(inner[1])
    bare = re.sub(r"^(litellm\.\w+: |\w+(Error|Exception)( -|:) )+", "", said.strip())
    return bare.partition("\n")[0][:400].rstrip(". ") + "."


def _retry_after(error: Exception, whole: str) -> float | None:
    response = getattr(error, "response", None)
    headers = getattr(error, "litellm_response_headers", None) or getattr(response, "headers", None) or {}
    in_body = re.search(r'"retryDelay": ?"([\d.]+)s"', whole)  # Google's way
    seconds = headers.get("retry-after") or (in_body[1] if in_body else "")
    for value, unit in ((headers.get("retry-after-ms", ""), 1000), (seconds, 1)):
        if re.fullmatch(r"\d+(\.\d+)?", value):
            return float(value) / unit
    try:
        return max(0.0, parsedate_to_datetime(seconds).timestamp() - time.time())
    except ValueError:
        return _stated_wait(whole)


def _stated_wait(text: str) -> float | None:
    """The seconds in words such as "try again in 1m26.4s" or "retry after 20 seconds"."""
    if not (stated := _STATED_WAIT.search(text)):
        return None
    return sum(
        float(number) * (0.001 if unit.startswith(("ms", "milli")) else {"s": 1, "m": 60, "h": 3600}[unit[0]])
        for number, unit in re.findall(_SPAN, stated[1].lower())
    )
