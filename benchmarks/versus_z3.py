"""Decode, verify and certify, beside Z3 on the same graphs."""

import unitsentinel as us
from benchmarks import graphs
from benchmarks.timing import medians, timed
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
        assert is_unique(graph, tracked=True)
        assert is_unique(graph, tracked=False)
        peers = (timed(is_unique, graph, tracked=tracked) for tracked in (True, False))
        ours, *theirs = medians(7, timed(graphs.run, data), *peers)
        cells = [build.__name__, str(len(graph.nodes)), f"{ours * 1000:.2f}"]
        for peer in theirs:
            cells += f"{peer * 1000:,.0f}", f"{peer / ours:.0f}×"
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
