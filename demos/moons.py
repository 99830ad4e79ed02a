"""Two interleaved moons, and the boundary that a 2-16-16-1 network draws between them."""

import numpy as np
from plotting import new_figure, save
from sklearn.datasets import make_moons

import nn

X, y = make_moons(300, noise=0.15, random_state=0)
held_out_X, held_out_y = make_moons(1000, noise=0.15, random_state=1)

model = nn.MLP(2, [16, 16, 1], activation="tanh", seed=0)
history = nn.fit(model, X, y, nn.binary_cross_entropy_with_logits, epochs=60, seed=0)
print(f"Held-out accuracy: {np.mean((nn.predict(model, held_out_X) > 0) == held_out_y):.1%}")

across, up = np.meshgrid(np.linspace(-1.6, 2.6, 300), np.linspace(-1.1, 1.6, 300))
logits = nn.predict(model, np.column_stack([across.ravel(), up.ravel()])).reshape(across.shape)

figure, (left, right) = new_figure(2)
left.contourf(across, up, logits > 0, levels=1, colors=["#dbeaf7", "#fde8cf"])
left.contour(across, up, logits, levels=[0], colors="black", linewidths=1)
left.scatter(*X.T, c=np.where(y, "#d55e00", "#0072b2"), s=12)
left.set(title="Decision boundary")
right.semilogy(history.loss)
right.set(title="Training", xlabel="epoch", ylabel="loss")
save(figure, "moons")
