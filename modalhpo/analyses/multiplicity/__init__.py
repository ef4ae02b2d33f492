"""What changes when a model is trained again: its predictions, its group gaps and its error."""
