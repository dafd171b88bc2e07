"""Which index jobs the watcher asks for. The acceptance tests run it against the real service."""

from datetime import UTC, datetime

from citeloop import IndexJob
from citeloop.stack.watcher import keep_in_step


class Service:
    """Gives its jobs these statuses, in turn. `meanwhile` runs when the first is polled."""

    def __init__(self, *statuses, meanwhile=lambda: None):
        self.statuses, self.meanwhile, self.asked_for = statuses, [meanwhile], []

    def index(self, paths, wait):
        self.asked_for.append(paths)
        return IndexJob(id=str(len(self.asked_for)), status="queued", created_at=datetime.now(UTC))

    def job(self, job):
        if self.meanwhile:
            self.meanwhile.pop()()
        return job.model_copy(update={"status": self.statuses[int(job.id) - 1]})


def test_a_failed_sync_is_tried_again_though_no_file_changed(tmp_path):
    jobs = keep_in_step(Service("failed", "succeeded"), tmp_path)
    assert [next(jobs).status, next(jobs).status] == ["failed", "succeeded"]


def test_a_change_does_not_wait_for_a_long_job(tmp_path):
    (tmp_path / "long.txt").write_text("A long file.")
    note = tmp_path / "note.md"
    service = Service("running", "succeeded", "succeeded", meanwhile=note.touch)
    assert next(keep_in_step(service, tmp_path)).id == "2"
    assert service.asked_for == [None, ["note.md"]]
