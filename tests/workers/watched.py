"""`python -m tests.workers.watched MODULE ...` runs a role, and logs each call that blocks a loop.

blockbuster raises in the call. The role may well catch that, so the error logs itself.
"""

import runpy
import sys
import traceback

import blockbuster.blockbuster as detector

MARK = "BLOCKED THE LOOP"


class LoggedBlockingError(detector.BlockingError):
    def __init__(self, function):
        super().__init__(function)
        print(MARK, function, *traceback.format_stack()[:-2], sep="\n", file=sys.stderr, flush=True)


if __name__ == "__main__":
    detector.BlockingError = LoggedBlockingError
    blockbuster = detector.BlockBuster()
    # FastAPI looks up a route's source line for its error messages, once.
    blockbuster.functions["os.stat"].can_block_in("fastapi/routing.py", "_extract_endpoint_context")
    blockbuster.activate()
    # An encoder makes no system call, and holds a loop for longer than most that do.
    detector.BlockBusterFunction(None, "onnxruntime.InferenceSession.run").activate()
    del sys.argv[0]
    runpy.run_module(sys.argv[0], run_name="__main__")
