"""`python -m api`: the API, configured by the environment."""

import sys

from api.serve import serve
from citeloop.errors import CiteloopError
from citeloop.settings import load_settings

try:
    serve(load_settings())
except CiteloopError as error:
    sys.exit(str(error))
