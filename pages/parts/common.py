"""What every page uses: a heading, plain text, and errors without a traceback."""

import re
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import streamlit as st

from mien.core.base.choices import Verdict
from mien.core.base.errors import MienError, in_one_line
from mien.core.base.models import ASSETS
from mien.core.base.shelves import damage_notices
from mien.pages.parts import address
from mien.pages.parts.download import download_button

if TYPE_CHECKING:
    from pandas import DataFrame

# Okabe and Ito's colours, which colour-blind readers can tell apart.
EMOTION, IDENTITY, MUTED = "#0072B2", "#D55E00", "#999999"
_NAME = (
    '<svg xmlns="http://www.w3.org/2000/svg" width="80" height="32" viewBox="0 0 80 32">'
    f'<text y="26" font-family="sans-serif" font-size="28" font-weight="bold" fill="{EMOTION}">Mien</text></svg>'
)


@contextmanager
def page(title: str, purpose: str) -> Iterator[None]:
    st.html(ASSETS / "pages.css")
    st.logo(_NAME, size="large")
    st.title(title, anchor=False)
    st.write(purpose)
    with address.followed(title), errors_shown():
        for notice in damage_notices():
            st.sidebar.warning(plain(notice))
        yield


def plain(text: object) -> str:
    """Users' text for a place that renders Markdown, where it could load a picture or make a link."""
    return " ".join(map(_inert, str(text).split()))


def _inert(word: str) -> str:
    """Links, emoji and arrows are made even of escaped text, but never within code."""
    if re.search(r"[/\\@]|:.|www\.|--|[<>~]=|<-|->", word, re.IGNORECASE):
        fence = "`" * (word.count("`") + 1)
        return f"{fence} {word} {fence}"
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", word)


def slug(name: str) -> str:
    """For a download's file name. Signs stay where systems allow them, since CK+ is not CK."""
    return re.sub(r'[\s\\/:*?"<>|()]+', "-", name.casefold()).strip("-")


def typed_path(text: str) -> Path:
    """File managers copy paths in quotes."""
    return Path(text.strip().strip("\"'")).expanduser()


@contextmanager
def errors_shown() -> Iterator[None]:
    """An error ends only this block. The rest of the page is drawn."""
    try:
        yield
    except (MienError, OSError) as error:
        st.error(plain(in_one_line(error)))
    except Exception as error:
        traceback.print_exc()
        st.error(f"This failed: {plain(in_one_line(error))}. The terminal that runs Mien has the details.")


def show_verdict(verdict: Verdict, lines: Iterable[str]) -> None:
    show = {Verdict.PASSED: st.success, Verdict.FAILED: st.error, Verdict.NOT_VERIFIED: st.warning}
    show[verdict]("\n\n".join(map(plain, lines)))


def with_progress[T](items: Iterable[T], total: int, label: str) -> Iterator[T]:
    bar, shown = st.progress(0.0, label), 0
    try:
        for done, item in enumerate(items, 1):
            if total and 100 * done // total > shown:
                shown = 100 * done // total
                bar.progress(min(1.0, done / total), f"{label}: {done:,} of {total:,}")
            yield item
    finally:
        bar.empty()


def choice[T](
    label: str,
    options: Sequence[T],
    key: str,
    show: Callable[[T], str] = str,
    help: str | None = None,
    widget: Callable[..., Any] = st.selectbox,
) -> T:
    """A widget whose value lives in the URL and carries over to other pages."""
    wanted, names = address.recalled(key), list(map(str, options))
    st.session_state[f"widget {key}"] = wanted if wanted in names else names[0]
    name = widget(
        label,
        names,
        key=f"widget {key}",
        format_func=lambda n: show(options[names.index(n)]),
        on_change=lambda: address.remember(key, st.session_state[f"widget {key}"]),
        help=help,
    )
    if wanted in names:
        address.show(key, name)
    elif address.is_linked(key):
        st.warning(plain(f"The link asks for “{wanted}”, which isn't here. This is “{show(options[0])}”."))
    return options[names.index(name)]


def download_table(label: str, table: DataFrame, file_name: str) -> None:
    from mien.core.base.tables import as_csv

    download_button(label, lambda: as_csv(table), file_name)


def next_step(page: str, label: str) -> None:
    st.page_link(f"pages/{page}.py", label=f"Next: {label}", icon=":material/arrow_forward:")
