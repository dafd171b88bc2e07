"""What scanning an unchanged folder costs: python -m benchmarks.folder_scan"""

import os
import statistics
import tempfile
import time
from pathlib import Path

from citeloop.knowledge.sources.folder import scan


def cpu_milliseconds(work):
    def once():
        started = time.process_time()
        work()
        return 1000 * (time.process_time() - started)

    return statistics.median(once() for _ in range(7))


def time_scan(count=10_000):
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        for number in range(count):
            file = root / f"folder-{number % 100}" / f"note-{number}.txt"
            file.parent.mkdir(exist_ok=True)
            file.write_text("text")
        assert len(scan(root).files) == count
        ours = cpu_milliseconds(lambda: scan(root))
        bare = cpu_milliseconds(
            lambda: [os.lstat(f"{top}/{file}") for top, _, files in os.walk(root) for file in files]
        )
    print(f"scan of {count:,} files: {ours:.0f} ms of CPU, {ours / bare:.2f} times a bare walk")
    print(f"load average: {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    time_scan()
