"""A learner that plays O against a minimax opponent which sometimes blunders."""
