"""Scoring question sets through the real pipeline. `docs/evaluation.md` describes the sets and the scores."""
