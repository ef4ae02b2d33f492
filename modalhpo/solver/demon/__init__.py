"""The demon's logic: proofs from the laws of cost, and refutations by small models."""
