"""A job's state, and the buttons that steer it."""

import streamlit as st

from core.jobs import queue
from core.jobs.status import Job, State, Status
from pages.parts.common import plain


def show_job(job: Job, status: Status) -> None:
    key = f"{job.shelf.part} {job.name}"
    if status.active:
        st.progress(status.done, plain(status.summary()))
    else:
        {State.FINISHED: st.success, State.FAILED: st.error}.get(status.state, st.info)(
            plain(status.summary())
        )
    with st.container(horizontal=True):
        if status.active and st.button("Cancel", key=f"cancel {key}"):
            queue.cancel(job)
        if status.state in (State.CANCELLED, State.FAILED) and st.button("Resume", key=f"resume {key}"):
            queue.enqueue(job)
            st.rerun()
        with st.popover("Delete"):
            if st.button(f"Delete this {job.shelf.noun} for good", key=f"delete {key}"):
                job.shelf.delete(job.name)
                st.rerun()
