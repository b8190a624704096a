"""Classical training: the problem, its starting points and the solvers."""
