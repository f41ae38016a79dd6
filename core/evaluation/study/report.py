"""A study as one HTML file that opens offline and prints well."""

import base64
from itertools import permutations
from pathlib import Path

import pandas as pd

from mien.core.base.files import write_atomically
from mien.core.base.tables import as_csv, as_latex
from mien.core.evaluation.study import faces, tables
from mien.core.evaluation.study.cells import PORTRAIT, Protocol
from mien.core.evaluation.study.results import Study
from mien.core.evaluation.study.story import FACE, TEMPLATES, Story


def html_report(study: Study, originals: bool = False) -> bytes:
    """Only with `originals` does it hold faces of the study's people."""
    own = [
        (cell.title, *faces.faces_of(study.name, cell))
        for method in (PORTRAIT, FACE)
        if originals
        for cell in [next(cell for cell in study.cells if cell.method == method)]
    ]
    return (
        TEMPLATES.get_template("report.html")
        .render(
            study=study,
            stories=[Story(study, dataset) for dataset in study.datasets],
            tables=tables,
            all_tables=all_tables(study),
            faces=faces,
            own_faces=own,
            source=lambda picture: f"data:image/jpeg;base64,{base64.b64encode(picture).decode()}",
        )
        .encode()
    )


def all_tables(study: Study) -> dict[str, tuple[str, pd.DataFrame]]:
    """By file name: a title and the table."""
    found = {}
    for protocol in dict.fromkeys(cell.protocol for cell in study.cells):
        caution = " (near-copies on both sides; only for comparison with the thesis)" * (
            protocol is Protocol.THESIS
        )
        for dataset in study.datasets:
            found[tables.file_name(study, "methods", dataset, protocol)] = (
                tables.about(study, dataset, protocol) + caution,
                tables.method_table(study, dataset, protocol),
            )
        # The thesis's attacker is the ignorant one.
        attacker = "ignorant" if protocol is Protocol.THESIS else tables.views_of(study)[0]
        for generator in tables.generators_of(study, protocol):
            found[tables.file_name(study, "generalization", generator, protocol, attacker)] = (
                tables.about_transfer(study, study.datasets, protocol, attacker, generator) + caution,
                tables.transfer_table(tables.transfer(study, study.datasets, protocol, attacker, generator)),
            )
    for dataset, other in permutations(study.datasets, 2):
        if len(table := tables.across_table(study, dataset, other)):
            found[tables.file_name(study, "emotion", dataset, "judged by", other, Protocol.STRICT)] = (
                tables.about_across(study, dataset, other),
                table,
            )
    found["published"] = (
        f"Published, not measured here: tables 4.1 to 4.4 of {tables.THESIS}",
        tables.transfer_table(tables.published_transfer()),
    )
    return found


def save_report(study: Study, folder: Path) -> None:
    study.save(folder)
    write_atomically(folder / "report.html", html_report(study))
    for name, (title, table) in all_tables(study).items():
        write_atomically(folder / f"tables/{name}.csv", as_csv(table.assign(About=title)))
        write_atomically(folder / f"tables/{name}.tex", as_latex(table))
