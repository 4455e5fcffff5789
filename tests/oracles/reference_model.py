#!/usr/bin/python3
"""The step model of docs/model.md, written small and slow, to check the product against.

It maps plain and residual CNNs (batch 1, 16 bit) onto examples/two-groups.json and prints the
baseline's latency, the step model's exact optimum, the best single accelerator and a physical
floor. It knows only even exclusive splits and one design a group: the product does more.
Peer links must be at least as fast as host links.

usage: reference_model.py [--peer-gbps 8] [--host-gbps 2] NETWORK.onnx...
needs: Debian's python3-onnx and python3-numpy
"""
import argparse
import itertools
import math
import time
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

import numpy as np
import onnx

BYTES, CLOCK, LANES = 2, 200e6, 64
DRAM_RATE, BUFFER = 16e9, 4 * 2**20
PEER_LATENCY, HOST_LATENCY = 1e-6, 2e-6
HOST = 8
DESIGNS = ("tiled", "systolic", "winograd")
GROUP_A, GROUP_B = (0, 1, 2, 3), (4, 5, 6, 7)
SETS = [(0,), (0, 1), GROUP_A, (4,), (4, 5), GROUP_B, GROUP_A + GROUP_B]


def up(a, b):
    return -(-a // b)


@dataclass(frozen=True)
class Layer:
    kind: str  # input, conv, pool, add or output
    out: tuple  # channels, height, width
    inp: tuple
    kernel: tuple = (1, 1)
    stride: int = 1
    pad: int = 0
    dense: bool = False  # a fully connected layer: its "kernel" is the flattened input
    sources: tuple = field(default=(), compare=False)


def read(path):
    graph = onnx.shape_inference.infer_shapes(onnx.load(str(path), load_external_data=False)).graph
    shapes = {v.name: (tuple(d.dim_value for d in v.type.tensor_type.shape.dim[1:]) + (1, 1))[:3]
              for v in [*graph.input, *graph.value_info, *graph.output]}
    image = shapes[graph.input[0].name]
    layers, index = [Layer("input", image, image)], {graph.input[0].name: 0}
    for node in graph.node:
        sources = tuple(index[name] for name in node.input if name in index)
        if not sources:  # an alias of a weight
            continue
        inp, out = layers[sources[0]].out, shapes[node.output[0]]
        ints = {a.name: tuple(a.ints) for a in node.attribute}
        sliding = ints.get("kernel_shape"), ints.get("strides", (1,))[0], ints.get("pads", (0,))[0]
        if node.op_type == "Conv":
            layer = Layer("conv", out, inp, *sliding)
        elif node.op_type == "Gemm":
            layer = Layer("conv", out, inp, inp[1:], dense=True)
        elif node.op_type in ("MaxPool", "AveragePool") and (out != inp or sliding[0] != (1, 1)):
            layer = Layer("pool", out, inp, *sliding)
        elif node.op_type == "GlobalAveragePool":
            layer = Layer("pool", out, inp, inp[1:])
        elif node.op_type == "Add":
            layer = Layer("add", out, inp)
        elif node.op_type in ("Relu", "Flatten", "BatchNormalization", "AveragePool"):  # fused, or a view
            index[node.output[0]] = sources[0]
            continue
        else:
            raise SystemExit(f"{path}: {node.op_type} is beyond this script")
        index[node.output[0]] = len(layers)
        layers.append(replace(layer, sources=sources))
    last = layers[-1].out
    return layers + [Layer("output", last, last, sources=(len(layers) - 1,))]


def cycles(design, layer, k, c, h, w):
    r, s = layer.kernel
    if layer.kind != "conv":
        return up(k * h * w * r * s, LANES)
    if layer.dense:
        c, r, s = c * r * s, 1, 1
    if design == "tiled":
        tr, tc = min(7, h), min(14, w)
        return up(k, 64) * up(c, 7) * up(h, tr) * up(w, tc) * tr * tc * r * s
    if design == "systolic":
        return up(k, 11) * up(h * w, 13) * up(c, 8) * r * s + 11 + 13
    pieces = lambda n: sum(up(up(n - p, layer.stride), 3) for p in range(min(layer.stride, n)))
    return up(h, 4) * up(w, 4) * up(c, 8) * up(k, 2) * pieces(r) * pieces(s)


def window(layer, axis, lo, hi):
    first = lo * layer.stride - layer.pad
    last = (hi - 1) * layer.stride - layer.pad + layer.kernel[axis]
    return max(first, 0), min(last, layer.inp[axis + 1])


def part(span, parts, i):
    lo, hi = span
    return lo + (hi - lo) * i // parts, lo + (hi - lo) * (i + 1) // parts


def size(span):
    return span[1] - span[0]


def tile_time(design, layer, k, c, h, w):
    conv = layer.kind == "conv"
    inp = size(c if conv else k) * size(window(layer, 0, *h)) * size(window(layer, 1, *w)) * BYTES
    inp *= 2 if layer.kind == "add" else 1
    weights = size(k) * size(c) * math.prod(layer.kernel) * BYTES if conv else 0
    out = size(k) * size(h) * size(w) * BYTES
    half = BUFFER // 2
    reads = min(weights + inp * up(weights, half), inp + weights * up(inp, half)) if conv else inp
    busy = cycles(design, layer, size(k), size(c), size(h), size(w)) / CLOCK
    return max(busy, (reads + out) / DRAM_RATE)


class Fabric:
    def __init__(self, peer_gbps, host_gbps):
        self.peer, self.host = peer_gbps * 1e9 / 8, host_gbps * 1e9 / 8
        ends = np.arange(9)
        self.direct = (ends[:, None] // 4 == ends // 4) & (ends[:, None] != ends)
        self.routed = ends[:, None] // 4 != ends // 4

    def time(self, sent):
        """Seconds for sent[..., source, target] bytes, all started at once."""
        direct = (sent * self.direct).max((-1, -2)) / self.peer
        routed = sent * self.routed
        busiest = np.maximum(routed.sum(-1)[..., :8].max(-1), routed.sum(-2)[..., :8].max(-1))
        return np.maximum(direct + PEER_LATENCY * (direct > 0),
                          busiest / self.host + 2 * HOST_LATENCY * (busiest > 0))


@lru_cache(None)
def choices(layer):
    """Every (devices, (fh, fw, fk, fc)) that the layer can take."""
    if layer.kind in ("input", "output"):
        return [((HOST,), (1, 1, 1, 1))]
    k, h, w = layer.out
    c = layer.inp[0] if layer.kind == "conv" else 1
    return [(devices, f) for devices in SETS for f in itertools.product((1, 2, 4, 8), repeat=4)
            if math.prod(f) == len(devices) and f[0] <= h and f[1] <= w and f[2] * f[3] <= k and f[3] <= c]


def tiles(layer, choice):
    devices, (fh, fw, fk, fc) = choice
    k, h, w = layer.out
    for device, (ih, iw, ik, ic) in zip(devices, itertools.product(*map(range, (fh, fw, fk, fc)))):
        ks, cs = part((0, k), fk, ik), part((0, layer.inp[0]), fc, ic)
        yield device, ks, cs, part((0, h), fh, ih), part((0, w), fw, iw), part(ks, fc, ic)


@lru_cache(None)
def boxes(layer):
    """What each choice holds and needs: [choice, device, axis, lo/hi]."""
    holds = np.zeros((len(choices(layer)), 9, 3, 2))
    needs = np.zeros_like(holds)
    for i, choice in enumerate(choices(layer)):
        for device, k, c, h, w, kept in tiles(layer, choice):
            holds[i, device] = kept, h, w
            needs[i, device] = c if layer.kind == "conv" else k, window(layer, 0, *h), window(layer, 1, *w)
    return holds, needs


@lru_cache(None)
def edge_cost(fabric, producer, consumer):
    holds, needs = boxes(producer)[0][:, None, :, None], boxes(consumer)[1][None, :, None, :]
    overlap = np.minimum(holds[..., 1], needs[..., 1]) - np.maximum(holds[..., 0], needs[..., 0])
    return fabric.time(overlap.clip(0).prod(-1) * BYTES)


@lru_cache(None)
def layer_cost(fabric, config, layer):
    if layer.kind in ("input", "output"):
        return np.zeros(1)
    costs = []
    for choice in choices(layer):
        placed, fc = list(tiles(layer, choice)), choice[1][3]
        busy = max(tile_time(config[d // 4], layer, k, c, h, w) for d, k, c, h, w, _ in placed)
        sent = np.zeros((9, 9))
        for i, j in itertools.permutations(range(len(placed)), 2):
            if i // fc == j // fc:  # reduce-scatter of partial sums
                target, _, _, h, w, kept = placed[j]
                sent[placed[i][0], target] = size(kept) * size(h) * size(w) * BYTES
        costs.append(busy + fabric.time(sent))
    return np.array(costs)


def optimum(fabric, config, layers):
    """Exact minimum by eliminating layers that have at most two neighbours."""
    own = {i: layer_cost(fabric, config, l).copy() for i, l in enumerate(layers)}
    pair = {i: {} for i in own}

    def join(a, b, table):
        pair[a][b] = pair[a].get(b, 0) + table
        pair[b][a] = pair[a][b].T

    for i, layer in enumerate(layers):
        for source in layer.sources:
            join(source, i, edge_cost(fabric, layers[source], layer))
    while len(own) > 1:
        v = min(own, key=lambda i: len(pair[i]))
        cost, around = own.pop(v), list(pair.pop(v))
        tables = [pair[n].pop(v) for n in around]
        if len(around) == 1:
            own[around[0]] += (tables[0] + cost).min(1)
        else:
            a, b = tables
            join(*around, ((a + cost)[:, None, :] + b[None]).min(2))
    return next(iter(own.values())).min()


def baseline(fabric, layers):
    """Half of the MAC layers on each group, each split 2 x 2 along its two longest dimensions."""
    macs = [i for i, l in enumerate(layers) if l.kind == "conv"]
    cut = macs[up(len(macs), 2)]
    picked = []
    for i, layer in enumerate(layers):
        k, h, w = layer.out
        lengths = (h, w, k, layer.inp[0] if layer.kind == "conv" else 1)
        longest = [a for a in sorted(range(4), key=lambda a: -lengths[a])[:2] if lengths[a] > 1]
        if layer.kind in ("pool", "add"):  # follows its producer's layout where it can
            fh, fw, fk, fc = choices(layers[layer.sources[0]])[picked[layer.sources[0]]][1]
            factors = (fh, fw, fk * fc, 1) if fh <= h and fw <= w else (1, 1, 4, 1)
        else:
            factors = tuple(4 // len(longest) if a in longest else 1 for a in range(4))
        wanted = (GROUP_A if i < cut else GROUP_B, factors)
        picked.append(choices(layer).index(wanted) if layer.kind not in ("input", "output") else 0)

    def busy(design, half):
        return sum(max(tile_time(design, layers[i], *t[1:5]) for t in tiles(layers[i], choices(layers[i])[picked[i]]))
                   for i in half)

    halves = [i for i in macs if i < cut], [i for i in macs if i >= cut]
    config = tuple(min(DESIGNS, key=lambda d: busy(d, half)) for half in halves)
    total = sum(layer_cost(fabric, config, l)[p] for l, p in zip(layers, picked))
    total += sum(edge_cost(fabric, layers[s], l)[picked[s], picked[i]]
                 for i, l in enumerate(layers) for s in l.sources)
    return total, config


def single(fabric, design, layers):
    """Every layer whole on one accelerator."""
    total = sum(layer_cost(fabric, (design, design), l)[0] for l in layers)
    return total + sum(edge_cost(fabric, layers[s], l)[0, 0] for l in layers for s in l.sources)


def best(fabric, layers):
    return min((optimum(fabric, c, layers), c) for c in itertools.combinations_with_replacement(DESIGNS, 2))


def floor(layers):
    """All eight accelerators at the best design's peak for every layer, and free communication."""
    def fastest(l):
        macs = math.prod(l.out) * l.inp[0] * math.prod(l.kernel)
        peak = max(1144, 256 * min(l.kernel[0], 3) * min(l.kernel[1], 3))
        return macs / peak / CLOCK / 8
    return sum(fastest(l) for l in layers if l.kind == "conv")


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("networks", nargs="+", type=Path)
    parser.add_argument("--peer-gbps", type=float, default=8)
    parser.add_argument("--host-gbps", type=float, default=2)
    args = parser.parse_args()
    fabric = Fabric(args.peer_gbps, args.host_gbps)
    print("network\tbaseline_ms\toptimum_ms\tsingle_ms\tfloor_ms\tcut\tbaseline_designs\tbest_designs\tsolve_s")
    for path in args.networks:
        layers = read(path)
        base, base_config = baseline(fabric, layers)
        start = time.process_time()
        least, config = best(fabric, layers)
        spent = time.process_time() - start
        alone = min(single(fabric, design, layers) for design in DESIGNS)
        times = "\t".join(f"{t * 1e3:.3f}" for t in (base, least, alone, floor(layers)))
        print(f"{path.stem}\t{times}\t{1 - least / base:.1%}\t{'+'.join(base_config)}\t{'+'.join(config)}\t{spent:.2f}")


if __name__ == "__main__":
    main()
