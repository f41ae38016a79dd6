"""A job's state, and the buttons that steer it."""

import streamlit as st

from mien.core.jobs import queue
from mien.core.jobs.status import Job, State, Status
from mien.pages.parts.common import plain
from mien.pages.parts.deletion import delete_button


def show_job(job: Job, status: Status) -> None:
    """Each button keeps its place in every state, so that a second click never lands on its opposite."""
    key = f"{job.shelf.part} {job.name}"
    stopped = status.state in (State.CANCELLED, State.FAILED)
    with st.container(horizontal=True):
        if st.button("Cancel", key=f"cancel {key}", disabled=not status.active) and status.active:
            queue.cancel(job)
            status = job.status()
        if st.button("Resume", key=f"resume {key}", disabled=not stopped):
            queue.enqueue(job)
            st.rerun()
        delete_button(job.shelf, job.name)
    if status.active:
        st.progress(status.done, plain(status.summary()))
    else:
        {State.FINISHED: st.success, State.FAILED: st.error}.get(status.state, st.info)(
            plain(status.summary())
        )
