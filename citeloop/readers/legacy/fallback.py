"""The second try at a .doc or .ppt. This converter refuses fewer files, and keeps less of each."""

import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Literal

import office_oxide

from citeloop.readers.input_file import InputFile


def convert_coarsely(file: InputFile, form: Literal["doc", "ppt"]) -> InputFile:
    """The same file as a .docx or a .pptx."""
    with tempfile.TemporaryDirectory() as folder:  # The library writes only to a path.
        target = Path(folder, f"out.{form}x")
        office_oxide.Document.from_bytes(file.data, form).save_as(target)
        return replace(file, data=target.read_bytes())
