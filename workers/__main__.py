import argparse
import sys

from citeloop.errors import CiteloopError
from citeloop.jobs.kinds import QUEUES
from citeloop.settings import load_settings
from workers.serve import serve

parser = argparse.ArgumentParser(prog="python -m workers")
parser.add_argument("queue", choices=QUEUES)
try:
    serve(load_settings(), parser.parse_args().queue)
except CiteloopError as error:
    sys.exit(str(error))
