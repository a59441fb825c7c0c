"""Grading without a model: rules for what is sure, and an estimate for the rest."""

from podium.judging.lexical.question_form import in_question_form
from podium.judging.lexical.verdicts import by_rule, estimate

__all__ = ["by_rule", "estimate", "in_question_form"]
