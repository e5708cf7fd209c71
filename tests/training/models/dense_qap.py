"""Equations 5 to 19 of the QAP paper, literally, on a `Qap`'s weights and kets.

Every state is a full (clips, positions, d, d) complex tensor. This is the reference for the
product's outputs and gradients, and the baseline of its benchmark.
"""

import torch


def q_linear(u, rho):
    return u @ rho @ u.mH


def q_attention(module, basis, basis_mask, rho):
    layers = zip(module.unitaries().split(4), module.log_scales.exp(), strict=True)
    for (u1, u2, u3, u4), scale in layers:
        k, v, q = q_linear(u1, basis), q_linear(u2, basis), q_linear(u3, rho)  # (5), (6), (7)
        s = torch.einsum("bixy,bjyx->bji", k, q).real  # (9)
        alpha = (scale * s).masked_fill(~basis_mask[:, None], -torch.inf).softmax(dim=2)  # (10)
        attended = torch.einsum("bji,bixy->bjxy", alpha.to(v.dtype), v)  # (11)
        rho = (attended + q) / 2  # (12)
        rho = (rho + q_linear(u4, rho)) / 2  # (13)
    return rho


def measure(module, rho):
    m = module.basis()[0]
    p = torch.einsum("bxy,yj,xj->bj", rho, m, m.conj()).real  # (16), (18)
    return module.network(len(m) * p - 1 if module.scaled else p)


def dense_qap(model, features):
    """The logits, and the weight of each order."""
    kets, masks = model.represent(features)
    states = {name: torch.einsum("blx,bly->blxy", ket, ket.conj()) for name, ket in kets.items()}
    fused = []
    for order in model.orders:
        rho, mask = states[order[0]], masks[order[0]]
        for end in range(3, len(order) + 1, 2):  # (14), (15)
            added = order[end - 1]
            rho = q_attention(model.attentions[order[:end]], rho, mask, states[added])
            mask = masks[added]
        fused.append((rho * mask[..., None, None]).sum(1) / mask.sum(1)[:, None, None])
    weights = torch.cat([measure(model.selector, rho) for rho in fused], dim=1).softmax(dim=1)
    final = sum(w[:, None, None] * rho for w, rho in zip(weights.T, fused, strict=True))  # (17)
    return measure(model.recogniser, final), weights  # (19)
