"""A command with no stack starts what it needs, and stops it."""

import json
import signal
import threading

from tests.acceptance.conftest import ANSWER, DOCUMENTS, QUESTION
from tests.command import Citeloop, finish
from tests.processes import wait_until
from tests.standins import say


def test_two_questions_at_once_share_one_stack_and_leave_nothing_running(tmp_path, model):
    with Citeloop(tmp_path, DOCUMENTS, **model.settings("bedrock")) as user:
        for_people, for_programs = (
            user.start("ask", QUESTION),
            user.start("ask", QUESTION, "--json"),
        )
        shown, query = finish(for_people), json.loads(finish(for_programs).stdout)
        assert user.processes() == []

    assert "action  vector_search" in shown.stderr
    assert "31 days of leave a year [1]." in shown.stdout
    assert f'[1] handbook/leave.md, Leave\n      "{ANSWER}"' in shown.stdout
    (citation,) = query["result"]["citations"]
    assert DOCUMENTS[citation["source"]][citation["start"] : citation["end"]] == citation["quote"]
    assert query["result"]["index"]["ready"] == 3
    assert len([path for path in user.home.iterdir() if (path / "stack.json").exists()]) == 1


def test_ctrl_c_cancels_the_question_and_stops_the_stack(tmp_path, model):
    never = threading.Event()
    model.play([say("Let me think about that", hold=never)])
    with Citeloop(tmp_path, DOCUMENTS, **model.settings()) as user:
        asking = user.start("ask", QUESTION, "--no-sync")
        wait_until(lambda: model.open_streams or asking.poll() is not None)
        asking.send_signal(signal.SIGINT)
        finish(asking, status=130)
        assert user.processes() == []
        assert [job["status"] for job in user.json("jobs", "list")["items"]] == ["cancelled"]
    never.set()
