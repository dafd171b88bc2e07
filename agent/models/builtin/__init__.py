"""The built-in model: a small one on llama.cpp, behind the interface of any other.

Given the usual prompt, such a model calls no tool and answers from memory. It does well at one
narrow task that it has just seen examples of. So a step is one or two short prompts, each with
a fixed prefix that stays in the server's cache and a grammar that holds the reply to its form:
`choosing` asks for the next tool, and `reading` for the answer in what a tool found.
"""

from agent.models.builtin.model import BuiltinModel

__all__ = ["BuiltinModel"]
