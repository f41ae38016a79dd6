"""A picture on which the user drags a rectangle."""

import base64

import plotly.graph_objects as go
import streamlit as st

from core.anonymize.outcomes import Box


def pick_box(jpeg: bytes, size_wh: tuple[int, int], key: str) -> Box | None:
    width, height = size_wh
    figure = go.Figure(go.Scatter(x=[0, width], y=[0, height], mode="markers", opacity=0, hoverinfo="skip"))
    source = f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"
    figure.add_layout_image(
        source=source, xref="x", yref="y", x=0, y=0, sizex=width, sizey=height, layer="below"
    )
    figure.update_xaxes(range=[0, width], visible=False, constrain="domain")
    figure.update_yaxes(range=[height, 0], visible=False, scaleanchor="x", constrain="domain")
    figure.update_layout(dragmode="select", selectdirection="d", margin=dict(l=0, r=0, t=0, b=0), height=520)
    event = st.plotly_chart(
        figure, key=key, on_select="rerun", selection_mode="box", config={"displayModeBar": False}
    )
    for box in event.selection.box:
        (left, right), (top, bottom) = sorted(box["x"]), sorted(box["y"])
        return max(0, int(left)), max(0, int(top)), min(width, int(right) + 1), min(height, int(bottom) + 1)
    return None
