"""Tables for other programs. Users' text stays text in all of them."""

import html

import pandas as pd


def as_csv(table: pd.DataFrame) -> bytes:
    """A leading quote keeps a spreadsheet from running a cell as a formula."""

    def inert(cell: object) -> object:
        return (
            f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell
        )

    return str(table.map(inert).rename(columns=inert).to_csv(index=False)).encode()


def as_html(lines: list[str], tables: list[pd.DataFrame]) -> str:
    """For a notebook."""
    text = (f"<p>{html.escape(line)}</p>" for line in lines)
    return "".join([*text, *(table.to_html(index=False, na_rep="", max_rows=40) for table in tables)])


def as_latex(table: pd.DataFrame) -> bytes:
    """A `tabular` for the booktabs package. Braces keep a cell's `[` from being read as an option."""
    styler = (
        table.style.format("{{{}}}", escape="latex", na_rep="").format_index(escape="latex", axis=1).hide()
    )
    return str(styler.to_latex(hrules=True)).encode()
