from agent.loop.request import RunRequest

__all__ = ["RunRequest"]
