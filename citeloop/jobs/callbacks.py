"""Which addresses a job's `callback_url` may name."""

from yarl import URL

from citeloop.errors import InvalidInputError
from citeloop.settings import Settings


def check_callback_url(text: str, settings: Settings) -> URL:
    """Call the URL that this returns: another parser might find another host in the text."""
    if not (settings.webhook_secret and settings.webhook_hosts):
        raise _refusal(
            "This service sends no callbacks. Poll the job, or set CITELOOP_WEBHOOK_SECRET and "
            "CITELOOP_WEBHOOK_HOSTS."
        )
    try:
        url = URL(text)
    except ValueError:
        url = URL()
    if url.scheme not in ("http", "https") or not url.raw_host or "@" in url.raw_authority:
        raise _refusal("callback_url is not valid. Write an http or https address with no login.")
    host = f"[{url.raw_host}]" if ":" in url.raw_host else url.raw_host
    if not {host, f"{host}:{url.port}"} & set(settings.webhook_hosts):
        raise _refusal(
            "The service may not call the host of callback_url. Name another, or add this one to "
            "CITELOOP_WEBHOOK_HOSTS."
        )
    return url


def _refusal(message: str) -> InvalidInputError:
    return InvalidInputError(message, code="callback_refused")
