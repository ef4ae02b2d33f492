"""Running a planned design on Optuna, and drawing only the conclusions that it defends."""
