"""The query job: one run of the agent."""
