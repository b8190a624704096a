"""A torch classifier with a layer of SWAP tests. Edit the data and ``model``."""

import torch
from sklearn.datasets import load_wine
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler

import pennylane_swaptest as st

X, y = load_wine(return_X_y=True)  # labels are 0, 1, 2, ...
X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=0)
scaler = StandardScaler().fit(X_train)
X_train, X_test = (torch.tensor(scaler.transform(rows)).float() for rows in (X_train, X_test))
y_train, y_test = torch.tensor(y_train), torch.tensor(y_test)

torch.manual_seed(0)
layer = st.SwapTestLayer(n_features=3, n_modules=6, n_factors=2)
model = torch.nn.Sequential(
    torch.nn.Linear(X.shape[1], layer.n_features),  # three features and the constant: two qubits
    layer,
    torch.nn.Linear(layer.n_modules, y.max() + 1),
)

optimiser = torch.optim.Adam(model.parameters(), lr=0.05)
for _ in range(40):
    for batch in torch.randperm(len(X_train)).split(32):
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(model(X_train[batch]), y_train[batch]).backward()
        optimiser.step()


@torch.no_grad()
def accuracy():
    return (model(X_test).argmax(dim=1) == y_test).float().mean().item()


print(f"test accuracy: {accuracy():.3f}")
layer.device, layer.shots, layer.readout = "default.qubit", 1024, "inversion"
print(f"as gates, with {layer.shots} shots: {accuracy():.3f}")
