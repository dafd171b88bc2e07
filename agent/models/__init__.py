"""The chat models. Each is a LlamaIndex `FunctionCallingLLM` that keeps to one protocol.

Its stream's last response holds the whole reply, with `prompt_tokens`, `completion_tokens`
and `cut_off` in `additional_kwargs`. It never retries, and its errors say what can be done:

- `OverloadedError`: it throttles. Wait.
- `UnavailableError`: it is down, or its stream broke. Try again.
- `InvalidInputError` with the code `context_exceeded`: send less.
- any other `CiteloopError`: give up.
"""
