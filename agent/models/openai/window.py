"""Asks a server how many tokens its model reads. Ollama would cut a longer prompt in silence."""

from typing import Any

import httpx2

from agent.models.streaming import CONNECT_SECONDS, SILENCE_SECONDS

# In the list of models: vLLM and SGLang, OpenRouter and Together, Groq, Mistral.
_LISTED_AS = ("max_model_len", "context_length", "context_window", "max_context_length")


async def ask_window(url: str, model: str, key: str) -> int | None:
    """None if the server does not tell. Raises `httpx2.HTTPError` if it is down."""
    headers = {"Authorization": f"Bearer {key}"}
    async with httpx2.AsyncClient(headers=headers, timeout=CONNECT_SECONDS) as http:
        root = url.removesuffix("/v1")
        listed = _entry(await _get(http, f"{url}/models"), "data", "id", model)
        return (
            next(filter(None, (_size(listed, name) for name in _LISTED_AS)), None)
            or await _of_llama_cpp(http, root)
            or await _of_lm_studio(http, root, model)
            or await _of_ollama(http, root, model)
        )


async def _of_llama_cpp(http: httpx2.AsyncClient, root: str) -> int | None:
    return _size((await _get(http, f"{root}/props")).get("default_generation_settings"), "n_ctx")


async def _of_lm_studio(http: httpx2.AsyncClient, root: str, model: str) -> int | None:
    listing = await _get(http, f"{root}/api/v0/models")
    return _size(_entry(listing, "data", "id", model), "loaded_context_length")


async def _of_ollama(http: httpx2.AsyncClient, root: str, model: str) -> int | None:
    """Its window depends on the machine, and is known only once the model is loaded."""
    if "models" not in await _get(http, f"{root}/api/ps"):
        return None
    await http.post(f"{root}/api/generate", json={"model": model}, timeout=SILENCE_SECONDS)
    tagged = model if ":" in model else f"{model}:latest"
    loaded = _entry(await _get(http, f"{root}/api/ps"), "models", "name", tagged)
    return _size(loaded, "context_length")


async def _get(http: httpx2.AsyncClient, url: str) -> dict[str, Any]:
    try:
        response = await http.get(url)
        if response.status_code == 503:  # llama.cpp, while it loads its model.
            response.raise_for_status()
        fields = response.json() if response.is_success else {}
    except (ValueError, httpx2.ReadTimeout):
        return {}
    return fields if isinstance(fields, dict) else {}


def _entry(listing: dict[str, Any], items: str, key: str, model: str) -> object:
    entries = listing.get(items)
    named = (e for e in entries if isinstance(e, dict)) if isinstance(entries, list) else ()
    return next((e for e in named if str(e.get(key)).lower() == model.lower()), None)


def _size(fields: object, name: str) -> int | None:
    size = fields.get(name) if isinstance(fields, dict) else None
    return size if isinstance(size, int) and size >= 512 else None
