"""Binds a theory to its data, states obligations and replays counterexamples."""
