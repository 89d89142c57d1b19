"""The command line, and planning, running and judging checks."""
