"""Stacks of two folders that start together must not both choose the usual port."""

import socket

from citeloop.stack import parts
from citeloop.stack.ports import LOOPBACK, free_port
from citeloop.stack.state_folder import StateFolder


def test_the_usual_port_goes_to_one_stack_before_it_listens(tmp_path, monkeypatch):
    usual = free_port()
    monkeypatch.setitem(parts._USUAL_PORTS, "api", usual)
    servers = dict.fromkeys(parts.SERVERS.values(), "named")

    def plan():
        return parts.plan_launch("api", servers, StateFolder(tmp_path), {}, usual_ports=True)

    first, second = plan(), plan()
    with socket.create_server((LOOPBACK, first.port)):
        first.reservation.close()
        while_taken = plan()
    afterwards = plan()
    afterwards.reservation.close()

    assert first.port == afterwards.port == usual
    assert usual not in (second.port, while_taken.port)
