"""Charts in Vega-Lite, and diagrams in Vega."""
