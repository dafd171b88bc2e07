"""Runs `citeloop` as a user does: a process of its own, set up by the environment."""

import contextlib
import json
import os
import subprocess
import sys
from pathlib import Path

import psutil

from tests.processes import CACHE

PROGRAM = str(Path(sys.executable).with_name("citeloop"))


class Citeloop:
    """A working folder with `data/` in it, and a home of its own."""

    def __init__(self, root, documents=None, program=PROGRAM, **settings):
        self.program = program
        self.root, self.data, self.home = root, root / "data", root / "home"
        self.data.mkdir(parents=True, exist_ok=True)
        for name, text in (documents or {}).items():
            self.write(name, text)
        settings = {
            "home": self.home,
            "cache": CACHE,
            "embedding_model": "sentence-transformers/all-MiniLM-L6-v2",
        } | settings
        self.environment = os.environ | {
            name.upper() if name == "tavily_api_key" else f"CITELOOP_{name.upper()}": str(value)
            for name, value in settings.items()
        }

    def write(self, name, text):
        (self.data / name).parent.mkdir(parents=True, exist_ok=True)
        (self.data / name).write_text(text, encoding="utf-8")

    def start(self, *arguments, **variables):
        return subprocess.Popen(
            [self.program, *map(str, arguments)],
            cwd=self.root,
            env=self.environment | variables,
            text=True,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )

    def run(self, *arguments, status=0, typed="", **variables):
        return finish(self.start(*arguments, **variables), status, typed)

    def json(self, *arguments, status=0, **variables):
        return json.loads(self.run(*arguments, "--json", status=status, **variables).stdout)

    def pids(self):
        return {process["name"]: process["pid"] for process in self.json("status")["processes"]}

    def processes(self):
        """Every live process of this home, whoever its parent is."""
        found = []
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error):
                # Redis overwrites its environment, but works in a folder of the home.
                home = process.environ().get("CITELOOP_HOME") or process.cwd()
                if Path(home).is_relative_to(self.home):
                    found.append(process)
        return found

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.processes():
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()


def finish(process, status=0, typed=None):
    stdout, stderr = process.communicate(typed, timeout=240)
    assert "Traceback" not in stderr, stderr
    assert process.returncode == status, stdout + stderr
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)
