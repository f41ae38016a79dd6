"""Charts of training runs and studies."""

import html
from functools import cache

import altair as alt
import pandas as pd
import plotly.graph_objects as go

from mien.core.evaluation.study.cells import OTHER_SYSTEMS, RUN
from mien.pages.parts.common import EMOTION, IDENTITY, MUTED
from mien.pages.parts.specs import Spec, as_spec, blank

_FAMILIES = {
    "Mien": ("#009E73", "star", 17),
    "Your runs": ("#56B4E9", "triangle-up", 15),
    "From landmarks": ("#CC79A7", "circle", 11),
    "Other systems": ("#E69F00", "diamond", 11),
    "Clear and controls": (MUTED, "square", 10),
}


@cache
def epoch_curve(measure: str) -> Spec:
    lines = (
        blank()
        .mark_line(point=True)
        .encode(
            alt.X("images:Q", title="Images").axis(format="~s", tickCount=4),
            alt.Y("value:Q", title=measure).scale(zero=False).axis(format=".3~r", tickCount=4),
            alt.Color("run:N", title=None).legend(orient="top", direction="vertical", labelLimit=0),
            tooltip=["run:N", "images:Q", alt.Tooltip("value:Q", format=".4g")],
        )
    )
    return as_spec(lines.properties(height=240))


@cache
def heat_map(kind: str, row_title: str, column_title: str, labelled: bool = True) -> Spec:
    """For a table of `row`, `column` and `value` in percent."""
    base = blank().encode(
        alt.X("column:N", title=column_title, sort=None).axis(
            labelAngle=0 if labelled else -90, labelOverlap=not labelled, labelExpr="split(datum.label, ' ')"
        ),
        alt.Y("row:N", title=row_title, sort=None).axis(
            labelLimit=260, labelOverlap=True, labelExpr="split(datum.label, ', ')"
        ),
        tooltip=["row:N", "column:N", alt.Tooltip("value:Q", format=".1f")],
    )
    scale = alt.Scale(
        domain=[0, 100], range=["#F4F4F4", EMOTION if kind == "emotion" else IDENTITY], interpolate="rgb"
    )
    chart = base.mark_rect().encode(color=alt.Color("value:Q", scale=scale, legend=None))
    if labelled:
        chart += base.mark_text(fontSize=15).encode(
            text=alt.Text("value:Q", format=".0f"),
            color=alt.condition("datum.value > 55", alt.value("white"), alt.value("black")),
        )
    return as_spec(chart.properties(height=300))


def _family(method: str) -> str:
    if "default" in method:
        return "Mien"
    named = {"landmarks": "From landmarks", RUN: "Your runs"}
    return named.get(method, "Other systems" if method in OTHER_SYSTEMS else "Clear and controls")


def trade_off(points: pd.DataFrame) -> go.Figure:
    front, first = points[points.front].sort_values("identity"), points.iloc[0]
    figure = go.Figure(
        go.Scatter(
            x=front.identity,
            y=front.emotion,
            name="Pareto front",
            mode="lines",
            hoverinfo="skip",
            line={"color": MUTED, "shape": "hv", "width": 1.5},
        )
    )
    families = points.method.map(_family)
    for family, (colour, symbol, size) in _FAMILIES.items():
        shown = points[families == family]
        whiskers = {
            f"error_{axis}": {
                "array": shown[f"{kind}_high"] - shown[kind],
                "arrayminus": shown[kind] - shown[f"{kind}_low"],
                "color": "rgba(150,150,150,0.3)",
                "width": 0,
            }
            for axis, kind in (("x", "identity"), ("y", "emotion"))
        }
        figure.add_scatter(
            x=shown.identity,
            y=shown.emotion,
            name=family,
            mode="markers" if family in ("From landmarks", "Other systems") else "markers+text",
            text=shown.title.where(shown.privacy == 0, "").map(html.escape),
            hovertext=shown.title.map(html.escape),
            textposition=["top left" if named > 50 else "top right" for named in shown.identity],
            textfont={"size": 15},
            customdata=shown.index.tolist(),
            marker={
                "color": colour,
                "symbol": symbol,
                "size": [size / 2 if privacy else size for privacy in shown.privacy],
            },
            unselected={"marker": {"opacity": 0.8}, "textfont": {"color": MUTED}},
            hovertemplate="%{hovertext}<br>emotion %{y:.0f}%, identity %{x:.0f}%<extra></extra>",
            cliponaxis=False,
            **whiskers,
        )
    for portrait in (False, True):
        curve = points[
            (families == "Mien") & (points.method.str.contains("portrait") == portrait)
        ].sort_values("privacy")
        line = {"color": _FAMILIES["Mien"][0], "width": 1.5, "dash": "dash"}
        figure.add_scatter(
            x=curve.identity,
            y=curve.emotion,
            name="Privacy from 0 to 1",
            mode="lines",
            line=line,
            hoverinfo="skip",
            showlegend=portrait,
        )
    chance = {"line": {"dash": "dot", "color": MUTED, "width": 1}, "annotation_text": "chance"}
    figure.add_vline(first.identity_chance, annotation_position="bottom right", **chance)
    figure.add_hline(first.emotion_chance, annotation_position="bottom left", **chance)
    figure.add_annotation(x=first.identity_chance, y=100, text="ideal", ax=34, ay=16)
    figure.update_xaxes(
        title={"text": "Person named, % (lower is better)", "font": {"color": IDENTITY, "size": 17}},
        range=[-3, 104],
        tickfont={"size": 15},
        tickvals=list(range(0, 101, 20)),
    )
    figure.update_yaxes(
        title={"text": "Emotion read, % (higher is better)", "font": {"color": EMOTION, "size": 17}},
        range=[0, 106],
        tickfont={"size": 15},
    )
    return figure.update_layout(
        height=660,
        margin=dict(l=0, r=10, t=30, b=0),
        legend={"orientation": "h", "y": 1.01, "yanchor": "bottom", "font": {"size": 14}},
        dragmode=False,
    )
