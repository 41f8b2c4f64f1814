"""What the report and the live page show: each query, figure and section, written once."""
