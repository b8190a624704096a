"""PennyLane operations and their closed forms. Imports only PennyLane and NumPy."""
