"""The query options. One that is left empty takes the service's default."""

from typing import Any, get_args

import streamlit as st

from citeloop.schemas import VectorSearchMode
from citeloop.settings import Settings

_CHECKERS = {True: "A chat model, as judge", False: "The local model"}


def draw_options(settings: Settings) -> tuple[list[str] | None, dict[str, Any]]:
    """The `paths` and the `options` for the next question."""
    with st.expander("Options", icon=":material/tune:"):
        paths = st.text_area("Only these files or folders", **_field("paths", "One on each line"))
        tools = st.multiselect(
            "Tools", settings.tool_names, accept_new_options=True, **_field("tools", "All")
        )
        options = {
            "tools": tools,
            "vector_search_mode": st.selectbox(
                "Search results", get_args(VectorSearchMode), index=None, **_field("mode")
            ),
            "confidence_threshold": st.number_input(
                "Confidence needed", 0.0, 1.0, None, 0.05, **_field("confidence")
            ),
            "judge": st.selectbox(
                "Checked by", [*_CHECKERS], None, _CHECKERS.__getitem__, **_field("judge")
            ),
            "max_iterations": st.number_input("Most steps", 1, None, None, **_field("steps")),
            "reflection_interval": st.number_input(
                "Steps between reflections", 1, None, None, **_field("reflection")
            ),
            "temperature": st.number_input(
                "Temperature", 0.0, 2.0, None, 0.1, **_field("temperature")
            ),
            "timeout": st.number_input("Timeout in seconds", 1, None, None, **_field("timeout")),
            "system_prompt": st.text_area("System prompt", **_field("system")).strip(),
            "reasoning_prompt": st.text_area("Reasoning prompt", **_field("reasoning")).strip(),
        }
    chosen = {name: value for name, value in options.items() if value not in (None, "", [])}
    return [line.strip() for line in paths.splitlines() if line.strip()] or None, chosen


def _field(name: str, placeholder: str = "Default") -> dict[str, Any]:
    return {"key": f"option-{name}", "placeholder": placeholder, "persist_state": "session"}
