"""XOR, with the training loop written out: forward, zero_grad, backward, step."""

from plotting import new_figure, save

import nn
from autograd import mean

TABLE = [([0, 0], 0), ([0, 1], 1), ([1, 0], 1), ([1, 1], 0)]

model = nn.MLP(2, [4, 1], activation="tanh", output_activation="sigmoid", seed=1)
optimizer = nn.SGD(model.parameters(), lr=0.5, momentum=0.9)
losses = []
for _ in range(300):
    loss = mean(nn.binary_cross_entropy(model(x), y) for x, y in TABLE)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    losses.append(loss.data)

for x, _ in TABLE:
    print(f"{x[0]} xor {x[1]} = {model(x):.2f}")

figure, axes = new_figure()
axes.semilogy(losses)
axes.set(title="Learning XOR", xlabel="step", ylabel="loss")
save(figure, "xor")
