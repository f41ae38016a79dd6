"""Tasks that are under way, and what came of them. They go on through any click."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from mien.core.jobs import tasks
from mien.pages.parts.common import plain


def show_tasks(kind: str, show_result: Callable[[Any], object]) -> None:
    # This tab's own counts until the page has taken up its result, however soon it ends.
    active = [task for task in tasks.tasks_of(kind) if task.active or task is st.session_state.get(kind)]
    with st.container():
        st.fragment(_show, run_every=0.7 if active else None)(kind, show_result, active)


def _show(kind: str, show_result: Callable[[Any], object], were_active: list[tasks.Task]) -> None:
    if not all(task.active for task in were_active):
        st.rerun()
    for task in tasks.tasks_of(kind):
        with st.container(border=True):
            with st.container(horizontal=True, vertical_alignment="center"):
                st.text(task.title, width="stretch")
                st.button("Cancel", key=f"cancel {id(task)}", on_click=task.cancel, disabled=not task.active)
                st.button(
                    "Close",
                    key=f"close {id(task)}",
                    on_click=tasks.dismiss,
                    args=[task],
                    disabled=task.active,
                )
            if task.active:
                st.progress(float(task.step[0]), "Stopping" if task.cancelled else task.step[1])
            elif task.error:
                st.error(plain(task.error))
            elif task.result is None:
                st.info("Cancelled. Nothing was kept.")
            else:
                show_result(task.result)
