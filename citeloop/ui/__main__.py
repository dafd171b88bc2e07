"""`python -m citeloop.ui`: the web page, configured by the environment."""

import sys

from citeloop.errors import CiteloopError
from citeloop.settings import load_settings
from citeloop.ui.serve import serve

try:
    serve(load_settings())
except CiteloopError as error:
    sys.exit(str(error))
