"""Fitting the scene model: rock or not, fines or solid, fine or coarse."""
