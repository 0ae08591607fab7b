"""The colors of groups and curves."""

PALETTE = (
    "#3b6fd4", "#f08a24", "#2fa36b", "#e0475b", "#8e5bd0", "#17a5b8", "#d9569f", "#9aa824",
    "#a5673f", "#e6b800", "#27408b", "#7cb7f0", "#146b4a", "#f5a3a0", "#5c2d82", "#86d1a4",
    "#94203c", "#c5a5e8", "#6b6b1f", "#47606e",
)  # fmt: skip
GRAY = "#a9afb8"
