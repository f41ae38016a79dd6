"""Tables for other programs. Users' text stays text in all of them."""

import pandas as pd


def as_csv(table: pd.DataFrame) -> bytes:
    """A leading quote keeps a spreadsheet from running a cell as a formula."""

    def inert(cell: object) -> object:
        return (
            f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell
        )

    return str(table.map(inert).rename(columns=inert).to_csv(index=False)).encode()
