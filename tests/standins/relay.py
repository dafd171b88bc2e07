"""A TCP relay on loopback, for a network on which one reply comes late."""

import asyncio
import contextlib

from tests.standins.server import LoopbackServer


class LateReplyRelay(LoopbackServer):
    """The reply to a request that holds `marker` waits for `seconds`. All else passes at once."""

    def __init__(self, target_port, marker, seconds):
        super().__init__()
        self._target_port, self._marker, self._seconds = target_port, marker, seconds
        self._connections = set()
        self.delayed = 0

    async def _listen(self):
        self._server = await asyncio.start_server(self._relay, "127.0.0.1", self.port)
        self.port = self._server.sockets[0].getsockname()[1]

    async def _close(self):
        self._server.close()
        for connection in self._connections:
            connection.cancel()
        await asyncio.gather(*self._connections)

    async def _relay(self, from_client, to_client):
        self._connections.add(asyncio.current_task())
        from_target, to_target = await asyncio.open_connection("127.0.0.1", self._target_port)
        is_marked = False

        async def pass_requests():
            nonlocal is_marked
            while data := await from_client.read(2**16):
                is_marked |= self._marker in data
                to_target.write(data)

        async def pass_replies():
            nonlocal is_marked
            while data := await from_target.read(2**16):
                if is_marked:
                    is_marked, self.delayed = False, self.delayed + 1
                    await asyncio.sleep(self._seconds)
                to_client.write(data)

        with (
            contextlib.closing(to_client),
            contextlib.closing(to_target),
            contextlib.suppress(ConnectionError, asyncio.CancelledError),
        ):
            await asyncio.gather(pass_requests(), pass_replies())
