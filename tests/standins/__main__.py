"""Serve a scripted model as a process: `python -m tests.standins module:script --port N`."""

import argparse
import pkgutil
import threading

from tests.standins import ScriptedModel

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("script", type=pkgutil.resolve_name)
parser.add_argument("--port", type=int, required=True)
parser.add_argument("--delay", type=float, default=0, help="seconds for each step")
parser.add_argument("--capacity", type=int, help="throttle past this many streams")

with ScriptedModel(**vars(parser.parse_args()), record=False):
    threading.Event().wait()
