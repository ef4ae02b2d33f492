"""Ready-made questions that build theories and read verdicts."""
