"""The chat models. Each is a LlamaIndex `FunctionCallingLLM` that keeps to one protocol.

Its stream's last response holds the whole reply, with `prompt_tokens`, `completion_tokens`,
`cut_off` and `provider_state` in `additional_kwargs`. It retries only to adapt a request that was
refused, and its errors say what can be done:

- `OverloadedError`: it throttles. Wait.
- `UnavailableError`: it is down, or its stream broke. Try again.
- `InvalidInputError` with the code `context_exceeded`: send less.
- `StateRefusedError`: send the history without the provider's state.
- any other `CiteloopError`: give up.
"""
