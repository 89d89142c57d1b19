"""The stored run, and the reports made from it."""
