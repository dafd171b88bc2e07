"""A run from its question to its result: the workflow, and the state that it saves."""
