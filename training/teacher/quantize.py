"""Copy an exported transformer with its matrix products in int8, for the CPU.

    quantize.py EXPORTED OUT

Weights get a scale for each column, and activations one for each token. Unlike ONNX Runtime's own
dynamic quantisation, no scale is shared across a batch, so posts can still be tagged together.
"""

import argparse
import shutil
from pathlib import Path

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import numpy_helper
from onnx.helper import make_node, make_opsetid

ZERO, RANGE = 128, 127  # activations are unsigned around ZERO, and weights signed
TINY = 1e-20  # the least scale, so that a row of zeros divides
SMALLEST = 64  # columns; the classifier has fewer, and stays as it is


def quantize_tokens(x: str, opset: int) -> list[onnx.NodeProto]:
    """Return the nodes that turn x into x/int8 and x/scale."""
    if opset < 18:
        peak = make_node("ReduceMax", [f"{x}/abs"], [f"{x}/peak"], axes=[-1])
    else:
        peak = make_node("ReduceMax", [f"{x}/abs", "int8/last"], [f"{x}/peak"])
    return [
        make_node("Abs", [x], [f"{x}/abs"]),
        peak,
        make_node("Max", [f"{x}/peak", "int8/tiny"], [f"{x}/scale"]),
        make_node("Reciprocal", [f"{x}/scale"], [f"{x}/inverse"]),
        make_node("Mul", [x, f"{x}/inverse"], [f"{x}/unit"]),
        make_node("QuantizeLinear", [f"{x}/unit", "int8/step", "int8/zero"], [f"{x}/int8"]),
    ]


def quantize_columns(w: str, weights: NDArray[np.float32]) -> list[onnx.TensorProto]:
    """Return the constants w/int8 and w/scale."""
    # Without VNNI, the products of rows 2k and 2k+1 are added in 16 bits. Keeping the sum of
    # each such pair in range too means that they cannot saturate.
    pairs = weights[:-1:2] + weights[1::2]
    peak = np.abs(np.concatenate([weights, pairs])).max(axis=0)
    scale = np.maximum(peak / RANGE, TINY).astype(np.float32)
    rounded = np.rint(weights / scale).astype(np.int8)
    return [numpy_helper.from_array(rounded, f"{w}/int8"), numpy_helper.from_array(scale, f"{w}/scale")]


def quantize(model: onnx.ModelProto) -> int:
    """Rewrite each product with constant weights, and return how many there were."""
    graph = model.graph
    opset = next(o.version for o in model.opset_import if o.domain in ("", "ai.onnx"))
    matrices = {t.name: t for t in graph.initializer if t.data_type == onnx.TensorProto.FLOAT and len(t.dims) == 2 and t.dims[1] >= SMALLEST}
    constants = [
        numpy_helper.from_array(np.array(ZERO, np.uint8), "int8/zero"),
        numpy_helper.from_array(np.array(1 / RANGE, np.float32), "int8/step"),
        numpy_helper.from_array(np.array(TINY, np.float32), "int8/tiny"),
        numpy_helper.from_array(np.array([-1], np.int64), "int8/last"),
    ]
    nodes: list[onnx.NodeProto] = []
    done: set[str] = set()
    for node in graph.node:
        if node.op_type != "MatMul" or node.input[1] not in matrices:
            nodes.append(node)
            continue
        (x, w), (y,) = node.input, node.output
        if x not in done:
            nodes += quantize_tokens(x, opset)
        if w not in done:
            constants += quantize_columns(w, numpy_helper.to_array(matrices[w]))
        done |= {x, w}
        operands = [f"{x}/int8", f"{w}/int8", "int8/step", f"{w}/scale", "int8/zero"]
        nodes += [
            make_node("MatMulIntegerToFloat", operands, [f"{y}/product"], domain="com.microsoft"),
            make_node("Mul", [f"{y}/product", f"{x}/scale"], [y]),
        ]
    read = {name for node in nodes for name in node.input}
    kept = [t for t in graph.initializer if t.name in read or t.name not in done] + [t for t in constants if t.name in read]
    model.graph.CopyFrom(onnx.helper.make_graph(nodes, graph.name, graph.input, graph.output, kept))
    if all(o.domain != "com.microsoft" for o in model.opset_import):
        model.opset_import.append(make_opsetid("com.microsoft", 1))
    return len(done & matrices.keys())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("exported", type=Path, help="a folder with a float32 model.onnx")
    parser.add_argument("out", type=Path, help="a new folder")
    args = parser.parse_args()
    if args.out.exists():
        parser.error(f"{args.out} exists; name a new folder")
    model = onnx.load(args.exported / "model.onnx")
    if not (count := quantize(model)):
        parser.error(f"{args.exported} has no float32 matrix product to quantise")
    args.out.mkdir(parents=True)
    for name in ("config.json", "tokenizer.json"):
        shutil.copy(args.exported / name, args.out)
    onnx.save(model, args.out / "model.onnx")
    print(f"{args.out}: {count} matrices in int8")


if __name__ == "__main__":
    main()
