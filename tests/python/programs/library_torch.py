"""The rules of torch's functions and methods."""

from typing import Annotated

import torch
import torch.nn.functional as F

M = Annotated[torch.Tensor, "m"]
Km = Annotated[torch.Tensor, "km"]
S = Annotated[torch.Tensor, "s"]
Mps = Annotated[torch.Tensor, "m/s"]
One = Annotated[torch.Tensor, "1"]
M2 = Annotated[torch.Tensor, "m^2"]
Ms = Annotated[torch.Tensor, "m*s"]
Length = Annotated[float, "m"]
Time = Annotated[float, "s"]
Rows = Annotated[torch.Tensor, ["m", "s"]]
Wide = Annotated[torch.Tensor, ["m", "s", "m/s"]]


def ok_moved(x: M, t: S) -> M:
    return x.to("cuda:0").float().detach().cpu().numpy() + x.to(t.device, torch.float32).clone()


def ok_made(x: M, n: int, xs: list[Length], d: Length) -> M:
    return torch.tensor(d) + torch.zeros(n, 3) + x.new_full((2,), d) + torch.as_tensor(xs)


def ok_random(x: M, y: M, t: S, n: int, d: Length) -> M:
    return torch.randn_like(t) * x + torch.normal(mean=x, std=y) + torch.linspace(0, d, steps=n)


def bad_as_flags(x: M) -> M:
    return x.to(torch.bool)  # error: [dimension]


def ok_bounds(x: M, y: M) -> M:
    return torch.clamp(x, min=0) + x.clamp_min(y) + F.relu(x) + F.leaky_relu(x, 0.1)


def bad_clamp(x: M, t: S):
    return x.clamp(max=t)  # error: [dimension]


def ok_extremes(x: M, y: M) -> M:
    return torch.max(x, y) + x.min(y) + torch.max(x, torch.zeros_like(x)) + torch.max(x)


def ok_extreme_of_a_number(x: M, t: S) -> Ms:
    return torch.max(x, torch.tensor(0.0)) * t


def bad_extremes(x: M, t: S):
    return torch.max(x, t)  # error: [dimension]


def unk_extreme_of_unknown(x: M, r: One) -> M:
    return torch.max(x, torch.special.zeta(r, r))  # unknown: [unsupported-operation]


def ok_with_indices(x: M, n: int) -> M:
    return torch.max(x, 0).values + x.min(dim=n)[0] + x.topk(3)[0] + x.sort(dim=0).values


def bad_indices(x: M) -> M:
    return torch.max(x, dim=0)[1]  # error: [dimension]


def bad_median_indices(x: M) -> M:
    return torch.median(x, 0)[1]  # error: [dimension]


def bad_top_indices(x: M) -> M:
    return x.topk(3)[1]  # error: [dimension]


def bad_sorted_indices(x: M) -> M:
    return x.sort(descending=True)[1]  # error: [dimension]


def ok_columns_sorted(rows: Rows) -> Rows:
    return torch.sort(rows, dim=0).values


def ok_powers(x: M, y: M, r: One) -> M:
    return x.pow(2).sqrt() + torch.rsqrt(x**-2) + torch.div(x, r) + x.mul(r).sub(y).neg()


def ok_plain(x: M, y: M, r: One) -> One:
    return torch.sigmoid(r) + F.softmax(r, dim=-1) + r.log_softmax(0) + x.gt(y) + x.numel()


def bad_softmax(x: M):
    return torch.softmax(x, 0)  # error: [dimension]


def ok_directions(x: M, t: S) -> One:
    return F.normalize(x, p=2, dim=-1) + F.cosine_similarity(x, t)


def bad_direction(rows: Rows):
    return F.normalize(rows)  # error: [dimension]


def ok_lerp(x: M, y: M, r: One) -> M:
    return torch.lerp(x, y, weight=r)


def bad_lerp(x: M, y: M, t: S):
    return torch.lerp(x, y, t)  # error: [dimension]


def ok_masked(x: M, y: M, t: S) -> M:
    return x.masked_fill(t > 0, 0.0) + torch.where(t > 0, x, y) + x.where(t > 0, y)


def ok_losses(x: M, y: M) -> M2:
    return F.mse_loss(x, y, reduction="sum") + F.l1_loss(x, target=y) * torch.cdist(x, y, p=2)


def bad_loss(x: M, km: Km):
    return F.mse_loss(x, km)  # error: [scale]


def unk_distance_that_counts(x: M, y: M) -> M:
    return torch.dist(x, y, 0)  # unknown: [unsupported-operation]


def ok_products(x: M, t: S) -> Ms:
    return torch.bmm(x, t) + x.matmul(t) + x.norm(p=2, dim=-1) * t.sum(dim=0, keepdim=True)


def ok_gradient(x: M, t: S) -> Mps:
    return torch.gradient(x, spacing=(t,))[0]


def ok_joined(v: Mps, rows: Rows) -> Wide:
    return torch.cat([rows, v.unsqueeze(-1)], dim=-1)


def ok_unbound(rows: Rows) -> Mps:
    a, b = rows.unbind(dim=-1)
    return a / b + rows.split(1, dim=1)[0] / torch.chunk(rows, 2, -1)[1]


def ok_reshaped(rows: Rows) -> Rows:
    return rows.view(-1, 2) + rows.unsqueeze(0) + rows.permute(1, 0).t()


def unk_not_permuted(rows: Rows) -> M:
    return rows.permute(0, 1)[0]  # unknown: [unsupported-operation]


def bad_padded(x: M, dt: Time):
    return F.pad(x, (1, 1), "constant", dt)  # error: [dimension]


def ok_in_place(x: M, y: M, t: S) -> Mps:
    x.add_(y).clamp_(min=0)
    x.div_(t)
    return x


def ok_chained_in_place(x: M, y: M, t: S) -> Mps:
    return x.clone().add_(y).div_(t)


def bad_in_place(x: M, t: S) -> M:
    x.mul_(t)
    return x  # error: [dimension]


def not_chained_in_place(x: M, y: M, t: S) -> M:
    x.add_(y).mul_(t)
    return x


def not_data_in_place(x: M, t: S) -> M:
    x.data.mul_(t)
    return x


def bad_copied_into(x: M, t: S) -> M:
    x.copy_(t)  # error: [dimension]
    return x


def ok_zeroed(x: M, t: S) -> S:
    x.zero_()
    return x + t


def ok_column_in_place(x: M, rows: Rows) -> Rows:
    rows[:, 0].add_(x)
    return rows


def bad_column_in_place(t: S, rows: Rows) -> Rows:
    rows[:, 0].mul_(t)  # error: [dimension]
    return rows


def unk_in_place_without_rule(x: M) -> M:
    x.normal_()  # unknown: [unsupported-operation]
    return x


def ok_in_place_by_keyword(x: M, y: M) -> M:
    return F.relu(x, inplace=True) + F.relu(y, inplace=False)


def unk_perhaps_in_place(x: M, free) -> M:
    return F.relu(x, inplace=free)  # unknown: [unsupported-operation]


def ok_layers(x: M) -> M:
    return torch.nn.ReLU()(torch.nn.Dropout(0.1)(torch.nn.Parameter(x)))


def bad_layer(x: M):
    return torch.nn.Tanh()(x)  # error: [dimension]


def unk_learned_layer(x: M) -> M:
    return torch.nn.Linear(2, 2)(x)  # unknown: [unsupported-operation]


def bad_indices_by_position(x: M) -> M:
    return x.max(1)[1]  # error: [dimension]


def ok_scaled_sum(x: M, v: Mps, dt: Time) -> M:
    return torch.add(x, v, alpha=dt) + F.avg_pool1d(x, 2)
