"""A perceptron that finds its mistakes by Grover search, beside classical ones. Edit the data."""

import pennylane_swaptest as st

LEARNER = st.EllipsoidPerceptron  # or OnlinePerceptron, CuttingPlanePerceptron
DEVICE = "swaptest.qubit"  # "default.qubit" runs the gates, for up to a few hundred rows

# Two classes with any labels. If no plane separates them, fit warns and converged_ is False.
X, y = st.datasets.make_separable(20_000, n_features=5, margin=0.05, random_state=0)

learners = {}
for search in ["grover", "sample", "scan"]:
    learners[search] = learner = LEARNER(search, device=DEVICE, random_state=0).fit(X, y)
    print(
        f"{search:6}  converged: {learner.converged_}, {learner.n_updates_} updates, "
        f"{learner.queries_.total:,} oracle queries, accuracy {learner.score(X, y):.3f}"
    )
