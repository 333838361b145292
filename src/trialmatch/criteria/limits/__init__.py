"""Numeric limits: from the words of a sentence to bounds on measurements."""
