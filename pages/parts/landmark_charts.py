"""Charts of the landmark analysis."""

from functools import cache

import altair as alt
import pandas as pd
import plotly.graph_objects as go

from mien.pages.parts.common import EMOTION, IDENTITY, MUTED
from mien.pages.parts.specs import Spec, as_spec, blank

_REGIONS = {"jaw": MUTED, "brows": "#E69F00", "nose": "#56B4E9", "eyes": "#009E73", "mouth": "#CC79A7"}
_BY_REGION = alt.Color(
    "region:N", scale=alt.Scale(domain=list(_REGIONS), range=list(_REGIONS.values()))
).legend(orient="top", title=None)


@cache
def linked_scores(kind: str) -> Spec:
    """Bars above a face. Pointing at a landmark marks it in both."""
    pointed = alt.selection_point(name="pointed", fields=["index"], on="pointerover", clear="pointerout")
    parts = [
        alt.Tooltip(f"{kind}{part}:Q", format=".3f", title=title)
        for part, title in (("", kind), ("_x", "x part"), ("_y", "y part"))
    ]
    base = (
        blank()
        .add_params(pointed)
        .encode(
            color=_BY_REGION,
            opacity=alt.condition(pointed, alt.value(1), alt.value(0.25)),
            tooltip=["index:O", "name:N", *parts],
        )
    )
    bars = base.mark_bar().encode(
        alt.X("index:O", title="Landmark").axis(values=list(range(0, 68, 8)), labelAngle=0),
        alt.Y(f"{kind}:Q", title="Fisher score"),
    )
    size = alt.Size(f"{kind}:Q", legend=None, scale=alt.Scale(range=[10, 220]))
    # As a map, which keeps its proportions at any width.
    face = base.mark_circle().encode(size, longitude="x:Q", latitude="y:Q").project("identity")
    title = alt.Title(kind.capitalize(), color=EMOTION if kind == "emotion" else IDENTITY, anchor="start")
    return as_spec(alt.vconcat(bars.properties(height=200), face.properties(height=230), title=title))


@cache
def composite_bars() -> Spec:
    base = blank().encode(
        alt.X("index:O", sort=alt.EncodingSortField("rank", op="min"), title="Landmarks, best first").axis(
            labelAngle=0, labelOverlap=True
        ),
        tooltip=[
            "rank:Q",
            "index:O",
            "name:N",
            *(alt.Tooltip(f"{c}:Q", format=".3f") for c in ("composite", "low", "high")),
            alt.Tooltip("stability:Q", format=".0%"),
        ],
        opacity=alt.condition("datum.chosen", alt.value(1), alt.value(0.3)),
    )
    bars = base.mark_bar().encode(alt.Y("composite:Q", title="Composite score"), color=_BY_REGION)
    intervals = base.mark_rule(color="#777").encode(y="low:Q", y2="high:Q")
    mean = blank().mark_rule(strokeDash=[4, 4], color=MUTED).encode(y="mean(composite):Q")
    return as_spec((bars + intervals + mean).properties(height=300))


@cache
def accuracy_curve(kind: str) -> Spec:
    colour = EMOTION if kind == "emotion" else IDENTITY
    order = ["top", "random", "bottom"]
    legend = alt.Legend(orient="top", title=None, labelExpr="datum.label + ' k'")
    base = blank().encode(
        alt.X("k:Q", title="Number of landmarks, k", scale=alt.Scale(domain=[1, 68], nice=False))
    )
    lines = base.mark_line().encode(
        alt.Y(f"{kind}:Q", title=f"{kind.capitalize()} accuracy, %", scale=alt.Scale(domain=[0, 100])),
        alt.Color("landmarks:N", scale=alt.Scale(domain=order, range=[colour, MUTED, MUTED]), legend=legend),
        alt.StrokeDash(
            "landmarks:N", scale=alt.Scale(domain=order, range=[[1, 0], [1, 0], [5, 3]]), legend=legend
        ),
        tooltip=["landmarks:N", "k:Q", alt.Tooltip(f"{kind}:Q", format=".1f")],
    )
    band = (
        base.transform_filter("datum.landmarks == 'top'")
        .transform_calculate(
            low=f"max(0, datum.{kind} - datum.{kind}_error)",
            high=f"min(100, datum.{kind} + datum.{kind}_error)",
        )
        .mark_area(color=colour, opacity=0.15)
        .encode(y="low:Q", y2="high:Q")
    )
    chance = blank().mark_rule(strokeDash=[1, 3], color=MUTED).encode(y="max(chance):Q")
    chosen = blank().mark_rule(color=MUTED).encode(x="max(chosen):Q")
    return as_spec((band + lines + chance + chosen).properties(height=300))


def face_picker(table: pd.DataFrame) -> go.Figure:
    marker = {
        "size": 12,
        "color": [EMOTION if chosen else "rgba(150,150,150,0.35)" for chosen in table.chosen],
    }
    steady = {"marker": {"opacity": 1}}
    labels = table["index"].astype(str) + ": " + table["name"]
    points = go.Scatter(
        x=table.x, y=table.y, mode="markers", marker=marker, text=labels, hoverinfo="text", unselected=steady
    )
    axis = {"visible": False, "fixedrange": True}
    layout = {
        "xaxis": axis,
        "yaxis": axis | {"autorange": "reversed", "scaleanchor": "x"},
        "height": 280,
        "template": "none",
    }
    return go.Figure(points, layout | {"margin": dict(l=0, r=0, t=0, b=0)})
