"""What every page uses: a heading, plain text, and errors without a traceback."""

import re
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeVar

import streamlit as st

from mien.core.base.choices import Verdict
from mien.core.base.errors import MienError, in_one_line
from mien.core.base.models import ASSETS
from mien.pages.parts.download import download_button

if TYPE_CHECKING:
    from pandas import DataFrame

T = TypeVar("T")
# Okabe and Ito's colours, which colour-blind readers can tell apart.
EMOTION, IDENTITY, MUTED = "#0072B2", "#D55E00", "#999999"


def heading(title: str, purpose: str) -> None:
    st.html(ASSETS / "pages.css")
    st.title(title, anchor=False)
    st.write(purpose)


def plain(text: object) -> str:
    """Users' text for a place that renders Markdown, where it could load a picture or make a link."""
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1" + "\u2060", " ".join(str(text).split()))


@contextmanager
def errors_shown() -> Iterator[None]:
    try:
        yield
    except (MienError, OSError) as error:
        st.error(plain(in_one_line(error)))
        st.stop()
    except Exception as error:
        traceback.print_exc()
        st.error(
            f"This page failed: {plain(in_one_line(error))}. The terminal that runs Mien has the details."
        )
        st.stop()


def show_verdict(verdict: Verdict, lines: Iterable[str]) -> None:
    show = {Verdict.PASSED: st.success, Verdict.FAILED: st.error, Verdict.NOT_VERIFIED: st.warning}
    show[verdict]("\n\n".join(map(plain, lines)))


def with_progress(items: Iterable[T], total: int, label: str) -> Iterator[T]:
    bar, shown = st.progress(0.0, label), 0
    try:
        for done, item in enumerate(items, 1):
            if total and 100 * done // total > shown:
                shown = 100 * done // total
                bar.progress(min(1.0, done / total), f"{label}: {done:,} of {total:,}")
            yield item
    finally:
        bar.empty()


def choice(
    label: str,
    options: Sequence[T],
    key: str,
    show: Callable[[T], str] = str,
    help: str | None = None,
    widget: Callable[..., Any] = st.selectbox,
) -> T:
    """A widget whose value lives in the URL and carries over to other pages."""
    wanted = st.session_state.get(f"chosen {key}", st.query_params.get(key))
    names = list(map(str, options))

    def remember() -> None:
        st.session_state[f"chosen {key}"] = st.session_state[f"widget {key}"]

    st.session_state[f"widget {key}"] = wanted if wanted in names else names[0]
    name = widget(
        label,
        names,
        key=f"widget {key}",
        format_func=lambda n: show(options[names.index(n)]),
        on_change=remember,
        help=help,
    )
    if wanted in names:
        st.session_state[f"chosen {key}"] = st.query_params[key] = name
    return options[names.index(name)]


def download_table(label: str, table: "DataFrame", file_name: str) -> None:
    from mien.core.base.tables import as_csv

    download_button(label, lambda: as_csv(table), file_name)


def next_step(page: str, label: str) -> None:
    st.page_link(f"pages/{page}.py", label=f"Next: {label}", icon=":material/arrow_forward:")
