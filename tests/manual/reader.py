"""Someone who types the manual's examples into a copy of the clone, where `up` is running."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

from tests.manual.pages import ROOT
from tests.standins import call, cite

PROGRAMS = Path(sys.executable).parent


def script(prompt):
    """A model that calls one tool, and copies the sentence that is closest to the question."""
    if prompt.step == 1:
        if "berth_of" in prompt.tools:
            return call("berth_of", ferry="Heron")
        return call("vector_search", query=prompt.question)
    asked = set(re.findall(r"\w+", prompt.question.lower()))
    sentences = re.findall(r"[A-Z][^.\n]+\.(?=\s|$)", "\n".join(prompt.evidence.values()))
    return cite(max(sentences, key=lambda s: len(asked & set(s.lower().split())), default="None"))


def furnish(folder):
    """Put there what the examples take for granted. Each folder in ~ is data/, to share a stack."""
    for name in ("data", "samples"):
        shutil.copytree(ROOT / name, folder / name, dirs_exist_ok=True)
    for name in ("handbook", "papers"):
        (folder / name).symlink_to("data")
    (folder / "notes.pdf").write_text("The content of a file picks its reader.")
    (folder / ".curlrc").write_text("fail-with-body\nsilent\nshow-error\nnoproxy = *\n")


class Reader:
    """Reads one page: an `export` holds for the rest of it."""

    def __init__(self, user, api_url):
        self.folder, self.api_url = user.root, api_url
        self.environment = user.environment | {
            "PATH": f"{PROGRAMS}{os.pathsep}{os.environ['PATH']}",
            "CURL_HOME": str(user.root),
            "PYTHONUNBUFFERED": "1",
        }
        self.exports, self.job_id, self.printed = [], None, ""

    def type(self, line):
        if line.startswith("export "):
            self.exports.append(line)
            line = "citeloop status"  # It refuses a setting that is not valid.
        line = line.replace("./run ", "citeloop ").replace("~/", f"{self.folder}/")
        line = line.replace("http://127.0.0.1:8000", self.api_url)
        line = re.sub(r"\bID\b", str(self.job_id), line)
        output = self._run(line, stop_at="Ctrl-C stops it")
        if line.startswith("curl "):
            self.job_id = json.loads(output).get("id")

    def run_python(self, examples):
        """An example that opens with `# name.py` adds to that file. The rest are one program."""
        files = {}
        for code in examples:
            named = re.match(r"# (\w+\.py)\n", code)
            name = named[1] if named else "example.py"
            files[name] = files.get(name, "") + code
        for name, code in files.items():
            (self.folder / name).write_text(code, encoding="utf-8")
        for name in files:
            # The client's default address may be taken, so the stack is on another.
            address = f"env CITELOOP_URL={self.api_url} " if "Client(" in files[name] else ""
            self._run(f"{address}python {name}")

    def _run(self, line, stop_at=None):
        output = ""
        with subprocess.Popen(
            ["sh", "-ec", "\n".join([*self.exports, f"exec env {line}"])],
            cwd=self.folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        ) as process:
            for printed in process.stdout:
                output += printed
                if stop_at and stop_at in printed:
                    process.send_signal(signal.SIGINT)
        interrupted = stop_at and stop_at in output
        assert process.returncode == 0 or interrupted, f"{line}\n{output}"
        assert "Traceback" not in output, f"{line}\n{output}"
        self.printed += output
        return output
