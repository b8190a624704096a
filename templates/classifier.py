"""Train a classifier on your own table, and run it as circuits. Edit the data."""

from sklearn.datasets import load_iris
from sklearn.metrics import classification_report
from sklearn.model_selection import train_test_split

import pennylane_swaptest as st

X, y = load_iris(return_X_y=True)  # numeric columns in any units, and any labels
# From a file:  X = pandas.read_csv("table.csv");  y = X.pop("label")
X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=0)

model = st.SwapTestClassifier(n_modules=4, n_factors=2, random_state=0).fit(X_train, y_train)
print(classification_report(y_test, model.predict(X_test)))

run = model.on("default.qubit", shots=4096, readout="inversion", seed=0)
accuracy = run.score(X_test, y_test)
print(f"as circuits, with {run.shots} shots: accuracy {accuracy:.3f}")

# To keep it:  st.save(model, "model.safetensors");  st.load("model.safetensors")
