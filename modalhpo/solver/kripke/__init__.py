"""Decision procedures for K, KD, KT, S4, KD45 and S5."""
