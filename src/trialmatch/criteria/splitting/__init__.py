"""Criteria text to blocks of nested items, before any of it is understood."""
