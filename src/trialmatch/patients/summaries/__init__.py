"""Case summaries: a few paragraphs of clinical prose to facts."""
