"""What a sample of trials establishes about fresh ones."""
