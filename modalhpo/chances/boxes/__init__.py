"""What the demon gains by narrowing ranges or reweighting trials."""
