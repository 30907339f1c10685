"""Time ONNX Runtime in int8 on tweetner's weights: onnxruntime_int8.py RUNS WORK.json SECONDS_A_RUN.

It is spared two things that tweetner does: its input is one post, and its rows are already gathered.
"""

import json
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
import timing
from onnx import helper, numpy_helper
from onnxruntime import quantization

RELU = 1
TOLERANCE = 0.1  # of the scores' root mean square


def build(network: dict[str, Any], tokens: int, convolutions: bool) -> onnx.ModelProto:
    """Write the layers as convolutions, or as matrix products of joined slices. Both take and give [1, tokens, units]."""
    nodes: list[onnx.NodeProto] = []
    constants: list[onnx.TensorProto] = []

    def node(op: str, *inputs: Any, **attributes: Any) -> str:
        names = []
        for value in inputs:
            if not isinstance(value, str):
                constants.append(numpy_helper.from_array(np.asarray(value), f"constant{len(constants)}"))
            names.append(value if isinstance(value, str) else constants[-1].name)
        nodes.append(helper.make_node(op, names, [f"value{len(nodes)}"], **attributes))
        return nodes[-1].output[0]

    x = node("Transpose", "rows", perm=[0, 2, 1]) if convolutions else "rows"
    for layer in network["Layers"]:
        if layer["Activation"] > RELU or layer["Border"]:
            sys.exit("only linear and ReLU layers with a border of zeros are written as ONNX")
        width, dilation, reach = layer["Width"], layer["Dilation"], layer["Width"] // 2 * layer["Dilation"]
        weights, bias = np.array(layer["W"], np.float32).reshape(width, layer["In"], -1), np.array(layer["B"], np.float32)
        if convolutions:
            y = node("Conv", x, weights.transpose(2, 1, 0), bias, dilations=[dilation], pads=[reach, reach])
        else:
            window = x
            if width > 1:
                padded = node("Pad", x, [0, reach, 0, 0, reach, 0])
                window = node("Concat", *(node("Slice", padded, [k * dilation], [k * dilation + tokens], [1]) for k in range(width)), axis=2)
            y = node("Add", node("MatMul", window, weights.reshape(-1, layer["Out"])), bias)
        y = node("Relu", y) if layer["Activation"] == RELU else y
        x = node("Add", x, y) if layer["Residual"] else y
    x = node("Transpose", x, perm=[0, 2, 1]) if convolutions else x
    rows = helper.make_tensor_value_info("rows", onnx.TensorProto.FLOAT, [1, tokens, len(network["InputScale"])])
    scores = helper.make_tensor_value_info(x, onnx.TensorProto.FLOAT, [1, tokens, network["Layers"][-1]["Out"]])
    return helper.make_model(
        helper.make_graph(nodes, "windows", [rows], [scores], constants), opset_imports=[helper.make_opsetid("", 17)], ir_version=9
    )


class Sample:
    """One batch to calibrate on."""

    def __init__(self, feed: dict[str, Any]) -> None:
        self.feeds = iter([feed])

    def get_next(self) -> dict[str, Any] | None:
        return next(self.feeds, None)


def quantise(model: onnx.ModelProto, feed: dict[str, Any], static: bool) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "float.onnx"), Path(folder, "int8.onnx")
        onnx.save(model, source)
        if static:
            unsigned = quantization.QuantType.QUInt8
            quantization.quantize_static(source, target, Sample(feed), quantization.QuantFormat.QOperator, per_channel=True, activation_type=unsigned)
        else:
            quantization.quantize_dynamic(source, target, per_channel=True)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        return onnxruntime.InferenceSession(target, options, providers=["CPUExecutionProvider"])


def main() -> None:
    work, seconds = json.loads(Path(sys.argv[2]).read_text()), float(sys.argv[3])
    network, tokens, want = work["Network"], len(work["Rows"]), np.array(work["Scores"])
    feed = {"rows": (np.array([work["Rows"]]) * network["InputScale"]).astype(np.float32)}

    def forward(session: Any, _: int) -> int:
        done, end = 0, time.perf_counter() + seconds
        while not done or time.perf_counter() < end:
            session.run(None, feed)
            done += tokens
        return done

    settings = {}
    for name, convolutions, static in (("static convolutions", True, True), ("static products", False, True), ("dynamic products", False, False)):
        session = quantise(build(network, tokens, convolutions), feed, static)
        if (error := np.linalg.norm(session.run(None, feed)[0].ravel() - want) / np.linalg.norm(want)) > TOLERANCE:
            sys.exit(f"with {name}, the scores differ from tweetner's by {error:.2f} of their size")
        settings[name] = partial(forward, session)
    timing.report(f"ONNX Runtime {onnxruntime.__version__}", settings)


if __name__ == "__main__":
    main()
