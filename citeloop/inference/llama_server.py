"""Runs a GGUF file in llama.cpp's server, inside this process.

A damaged file can make llama.cpp abort, so only a process that exists for the model calls
`start`. Run as a module, this is such a process: it prints the model's reply to one question.
"""

import contextlib
import ctypes
import ctypes.util
import math
import os
import secrets
import sys
from pathlib import Path
from typing import Any

import psutil

from citeloop.conda import install_once
from citeloop.errors import ConfigurationError
from citeloop.progress import Reporter

CPU_QUOTA = Path("/sys/fs/cgroup/cpu.max")
# Holds the prompts that are not in the one slot: the other fixed prefix, and other runs'.
PROMPT_CACHE_MIB = 1024
_WARNINGS_ONLY = 2


def prepare_openmp(cache: Path, reporter: Reporter) -> None:
    """On Linux xllamacpp needs the system's libgomp, which a minimal one lacks.

    It is looked for without loading it, since it reads its settings when it is loaded.
    """
    if sys.platform == "linux" and not ctypes.util.find_library("gomp"):
        what, remedy = "the OpenMP library", "install the system package libgomp1"
        install_once("libgomp", cache / "libgomp", reporter, what=what, remedy=remedy)


def start(
    model: Path,
    *,
    cache: Path,
    host: str,
    port: int,
    key: str | None,
    window: int,
    threads: int | None,
) -> Any:
    """Returns once the model is loaded. The server runs for as long as the result is kept."""
    _load_openmp(cache)
    import xllamacpp

    options = xllamacpp.CommonParams()
    options.model.path = str(model)
    options.hostnames, options.port = [host], port
    options.api_keys = [key] if key else []
    options.n_ctx, options.n_parallel = window, 1
    options.cache_ram_mib = PROMPT_CACHE_MIB
    # A request that was cancelled lets go of the processor only between batches.
    options.n_batch = options.n_ubatch = 128
    options.cpuparams.n_threads = options.cpuparams_batch.n_threads = threads or usable_cores()
    options.enable_reasoning = 0
    options.default_template_kwargs = {"enable_thinking": "false"}
    options.ui = options.endpoint_slots = options.warmup = False
    options.verbosity = _WARNINGS_ONLY
    try:
        return xllamacpp.Server(options)
    except RuntimeError as error:
        raise ConfigurationError(
            f"llama.cpp cannot load {model}. Its own log lines say why. "
            "Name a whole GGUF chat model that fits in memory.",
            code="unsupported_model",
        ) from error


def usable_cores() -> int:
    """llama.cpp counts the machine's cores, and crawls in a container that has fewer."""
    limits = [psutil.cpu_count(logical=False) or os.cpu_count() or 1]
    if hasattr(os, "sched_getaffinity"):
        limits.append(len(os.sched_getaffinity(0)))
    with contextlib.suppress(OSError, ValueError):
        quota, period = map(int, CPU_QUOTA.read_text().split())
        limits.append(math.ceil(quota / period))
    return int(min(limits))


def _load_openmp(cache: Path) -> None:
    # By default a waiting thread spins for milliseconds, on the core that its partner needs.
    os.environ.setdefault("GOMP_SPINCOUNT", "10000")
    if (own := cache / "libgomp" / "lib" / "libgomp.so.1.0.0").exists():
        ctypes.CDLL(str(own), ctypes.RTLD_GLOBAL)


def _print_reply(model: str, cache: str, question: str) -> None:
    key = secrets.token_hex()
    server = start(
        Path(model), cache=Path(cache), host="127.0.0.1", port=0, key=key, window=512, threads=None
    )
    reply = server.handle_chat_completions(
        {"messages": [{"role": "user", "content": question}], "max_tokens": 24, "temperature": 0}
    )
    print(reply["choices"][0]["message"]["content"], flush=True)


if __name__ == "__main__":
    _print_reply(*sys.argv[1:])
