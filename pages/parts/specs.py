"""Altair charts without their data. Altair is slow to check a chart, so each is built only once."""

import json
from typing import Any

import altair as alt

Spec = dict[str, Any]


def blank() -> Any:
    return alt.Chart(alt.NamedData("rows"))


def as_spec(chart: Any) -> Spec:
    def without_data(part: Spec) -> Spec:
        return {key: value for key, value in part.items() if key not in ("data", "config")}

    return dict(json.loads(chart.to_json(), object_hook=without_data))
