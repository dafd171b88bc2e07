"""Formats that are known and not read: what each is, and what its owner can do about it."""

import re
from collections.abc import Container
from typing import NamedTuple

from citeloop.errors import UnreadableFileError
from citeloop.readers.errors import unsupported
from citeloop.readers.input_file import InputFile

_UNPACK = "Unpack it into the folder"
_AS_PDF = "Export it as PDF from its own program"
_AS_PNG = "Save it as PNG or JPEG"
_AS_CSV = "Export its tables as CSV"
_TRANSCRIBE = "Put a transcript of it in the folder"
_IGNORE = "Remove it, or name it in .citeloopignore"


class _Format(NamedTuple):
    what: str
    remedy: str

    def error(self) -> UnreadableFileError:
        return unsupported(self.what, self.remedy)


# Only a file that is no text is looked up here, since a note may well start with "MZ" or "ID3".
_BY_SIGNATURE = {
    rb"7z\xbc\xaf": _Format("a 7-Zip archive", _UNPACK),
    rb"Rar!\x1a": _Format("a RAR archive", _UNPACK),
    rb"MSCF\0": _Format("a Windows cabinet archive", _UNPACK),
    rb"\x1f\x8b": _Format("compressed with gzip", _UNPACK),
    rb"BZh\d": _Format("compressed with bzip2", _UNPACK),
    rb"\xfd7zXZ": _Format("compressed with xz", _UNPACK),
    rb"\x28\xb5\x2f\xfd": _Format("compressed with Zstandard", _UNPACK),
    rb".{257}ustar": _Format("a tar archive", _UNPACK),
    rb"!BDN": _Format("an Outlook data file (.pst or .ost)", "Save its messages as .msg or .mbox"),
    rb"\x78\x9f\x3e\x22": _Format(
        "Outlook's winmail.dat", "Open the message in Outlook and save it as .msg"
    ),
    rb"\x30.{1,5}\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01\x07": _Format(
        "signed or encrypted with S/MIME", "Open it in a mail program and save its content"
    ),
    rb"\xe4\x52\x5c\x7b": _Format("a OneNote section", _AS_PDF),
    rb"\xffWPC": _Format("a WordPerfect document", "Save it as .docx"),
    rb"\xdb\xa5|\x31\xbe\0\0": _Format("a Word 2 or Windows Write document", "Save it as .docx"),
    rb".{60}BOOKMOBI": _Format("a Kindle book", "Convert it to EPUB"),
    rb"AT&TFORM": _Format("a DjVu document", _AS_PDF),
    rb"ITSF": _Format("a Windows help file (.chm)", _UNPACK),
    rb"AC10\d\d": _Format("an AutoCAD drawing", _AS_PDF),
    rb"SQLite format 3": _Format("an SQLite database", _AS_CSV),
    rb"....Standard (?:Jet|ACE) DB": _Format("an Access database", _AS_CSV),
    rb"PAR1": _Format("a Parquet file", _AS_CSV),
    rb"8BPS": _Format("a Photoshop image", _AS_PNG),
    rb"....ftyp(?:hei[cx]|mif1|avif)": _Format("a HEIC or AVIF image", _AS_PNG),
    rb"\0\0\0\x0cjP  ": _Format("a JPEG 2000 image", _AS_PNG),
    rb"\xd7\xcd\xc6\x9a|.{40} EMF": _Format("a Windows metafile image", _AS_PNG),
    rb"....ftyp|ID3|OggS|fLaC|RIFF....(?:WAVE|AVI )|\x1a\x45\xdf\xa3|\x30\x26\xb2\x75": _Format(
        "a sound or video recording", _TRANSCRIBE
    ),
    rb"MZ|\x7fELF|\xcf\xfa\xed\xfe|\xca\xfe\xba\xbe": _Format("a program", _IGNORE),
    rb"OTTO|wOF[F2]|\0\x01\0\0\0": _Format("a font", _IGNORE),
}
# Formats that are text, but whose text is no use to a reader.
_BY_OPENING = {
    rb"%!PS": _Format("PostScript", "Convert it to PDF"),
    rb"(?:\xef\xbb\xbf)?\s*(?:<[?!][^>]*>\s*)*<svg[\s>]": _Format("an SVG image", _AS_PNG),
    rb"(?:\xef\xbb\xbf)?\s*(?:<[?!][^>]*>\s*)*<(?:w:wordDocument|pkg:package)\s": _Format(
        "an Office document saved as one XML file", "Save it as .docx or .pptx"
    ),
}
# A sync passes these over, but an upload of a whole folder brings them along.
_OFFICE_LOCK = re.compile(r"(?:^|/)~\$[^/]*\.(?:doc|xls|ppt)\w?$", re.IGNORECASE)
_XPS = _Format("an XPS document", "Print it to PDF")
_BY_ZIP_MEMBER = {
    "Index/Document.iwa": _Format("a Pages, Numbers or Keynote file", "Export it as PDF"),
    "visio/document.xml": _Format("a Visio drawing", _AS_PDF),
    "FixedDocSeq.fdseq": _XPS,
    "FixedDocumentSequence.fdseq": _XPS,
    "Report/Layout": _Format("a Power BI report", _AS_PDF),
    "META-INF/MANIFEST.MF": _Format("a Java or Android program", _IGNORE),
}
_BY_STREAM = {
    "VisioDocument": _Format("a Visio drawing", _AS_PDF),
    "Quill": _Format("a Publisher document", _AS_PDF),
    "Props14": _Format("a Microsoft Project plan", _AS_PDF),
    "Props9": _Format("a Microsoft Project plan", _AS_PDF),
    "FileHeader": _Format("a Hangul document (.hwp)", _AS_PDF),
}


def refuse_by_opening(file: InputFile) -> None:
    for opening, found in _BY_OPENING.items():
        if re.match(opening, file.data[:4096]):
            raise found.error()
    if file.suffix == ".svg":
        raise unsupported("an SVG image", _AS_PNG)
    if _OFFICE_LOCK.search(file.name):
        raise unsupported("Office's lock file for an open document", "Add the document itself")


def refuse_by_signature(file: InputFile) -> None:
    for signature, found in _BY_SIGNATURE.items():
        if re.match(signature, file.data, re.S):
            raise found.error()


def refuse_by_member(file: InputFile) -> None:
    for member, found in _BY_ZIP_MEMBER.items():
        if member in file.archive:
            raise found.error()


def unknown_compound_file(root: Container[str]) -> UnreadableFileError:
    found = (found for stream, found in _BY_STREAM.items() if stream in root)
    return next(found, _Format("a compound file of an unknown program", _AS_PDF)).error()
