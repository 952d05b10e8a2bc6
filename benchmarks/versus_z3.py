"""Decode, verify and certify, beside Z3 on the same graphs. Each time is the best of several."""

import unitsentinel as us
from benchmarks import graphs
from benchmarks.timing import best_of
from benchmarks.z3_peer import is_unique


def main() -> None:
    print("| Graph | Nodes | Ours, ms | Z3 with cores, ms | Ratio | Z3 without, ms | Ratio |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    cases = [(graphs.chain, size) for size in (1, 8, 32, 128, 256)]
    cases += [(build, size) for build in (graphs.mixed, graphs.tangled) for size in (128, 512)]
    for build, size in cases:
        data = build(size)
        graph = us.decode_graph(data)
        assert graphs.run(data)
        ours = best_of(20, graphs.run, data)
        cells = [build.__name__, str(len(graph.nodes)), f"{ours * 1000:.2f}"]
        for tracked in (True, False):
            assert is_unique(graph, tracked=tracked)
            peer = best_of(2, is_unique, graph, tracked=tracked)
            cells += f"{peer * 1000:,.0f}", f"{peer / ours:.0f}×"
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
