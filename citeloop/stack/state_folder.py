"""Where a folder's local stack keeps its state."""

import hashlib
import json
import os
import re
import secrets
from dataclasses import dataclass
from pathlib import Path

from citeloop.errors import ConfigurationError
from citeloop.stack.full_disk import START_BYTES, free_bytes

FORMAT = 1


def name_after(folder: Path) -> str:
    """A knowledge base's name: readable, and different for every folder."""
    slug = re.sub(r"[^a-z0-9]+", "-", folder.name.lower()).strip("-")[:24] or "folder"
    return f"{slug}-{hashlib.sha256(os.fsencode(folder)).hexdigest()[:10]}"


@dataclass(frozen=True)
class StateFolder:
    root: Path

    @property
    def lock(self) -> Path:
        return self.root / "supervisor.lock"

    @property
    def socket(self) -> Path:
        return self.root / "supervisor.sock"

    @property
    def logs(self) -> Path:
        return self.root / "logs"

    def log(self, part: str) -> Path:
        return self.logs / f"{part}.log"

    def store(self, part: str) -> Path:
        return self.root / part

    def create(self, data: Path) -> None:
        """Make the folder, for this user alone, and check that it can be used."""
        marker = self.root / "stack.json"
        try:
            self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._require_space()
            self.logs.mkdir(exist_ok=True)
            if not marker.exists():
                draft = marker.with_suffix(f".{secrets.token_hex(4)}")
                draft.write_text(json.dumps({"format": FORMAT, "data": str(data)}))
                draft.replace(marker)
            stored = json.loads(marker.read_text())["format"]
        except (OSError, ValueError, KeyError) as error:
            raise ConfigurationError(
                f"Cannot keep state in {self.root} ({error}). "
                "Set CITELOOP_HOME to a folder that this user can write to."
            ) from error
        if stored > FORMAT:
            raise ConfigurationError(
                f"{self.root} was written by a newer Citeloop. Upgrade Citeloop to open it."
            )

    def _require_space(self) -> None:
        # Redis and Chroma would otherwise fail in mid-write, with messages of their own.
        if (free := free_bytes(self.root)) < START_BYTES:
            raise ConfigurationError(
                f"The disk that holds {self.root} is full ({free / 1e6:.0f} MB left, and "
                f"{START_BYTES / 1e6:.0f} are needed). Free some space, or set CITELOOP_HOME to a "
                "folder on another disk.",
                code="disk_full",
            )
