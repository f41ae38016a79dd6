"""Choices that show in the page's address, follow Back and Forward, and carry over to other pages."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from urllib.parse import parse_qsl

import streamlit as st

from mien.core.base.models import ASSETS

state = st.session_state


def recalled(key: str) -> str | None:
    return state.get(f"chosen {key}")


def remember(key: str, value: str | None) -> None:
    state[f"chosen {key}"] = value


def show(key: str, value: str) -> None:
    state.to_show[key] = value
    state.linked.pop(key, None)


def visit() -> int:
    """Changes whenever the user comes from another page."""
    return int(state.visit)


def is_linked(key: str) -> bool:
    """Whether the address asked for this choice, and the page has not been able to show it."""
    return key in state.linked and state.linked[key] == recalled(key)


@contextmanager
def followed(page: str) -> Iterator[None]:
    """The address is written once, at the end, so that one change is one step of the history."""
    if state.get("address page") != page:
        state["address page"], state.address = page, {}
        state.visit = state.get("visit", 0) + 1
        _follow(st.query_params.to_dict())
    state.to_show = {}
    history = st.components.v2.component("history", js=(ASSETS / "history.js").read_text("utf-8"))
    history(key="history", on_moved_change=_moved)
    yield
    if state.to_show != state.address:
        st.query_params.from_dict(state.to_show)
        state.address = state.to_show


def _moved() -> None:
    if moved := state.history.get("moved"):
        _follow(dict(parse_qsl(moved["query"].lstrip("?"), keep_blank_values=True)))


def _follow(query: Mapping[str, str]) -> None:
    for key in {*state.address, *query}:
        remember(key, query.get(key))
    state.address, state.linked = dict(query), dict(query)
