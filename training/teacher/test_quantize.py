"""Run quantize.py on a small export: python -m unittest discover training/teacher."""

import json
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np
from quantize import scores

HERE = Path(__file__).parent
TINY = HERE / "testdata" / "tiny"
LENGTHS = [3, 30, 1, 9, 9, 16]
ALONE = [[length] for length in LENGTHS]


class QuantizeTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.graph = self.folder / "int8" / "model.onnx"

    def quantize(self, exported):
        return subprocess.run([sys.executable, HERE / "quantize.py", exported, self.graph.parent], capture_output=True, text=True)

    def assert_near_float32(self):
        got, want = scores(self.graph, ALONE), scores(TINY / "model.onnx", ALONE)
        self.assertLess(np.linalg.norm(got - want), 0.07 * np.linalg.norm(want - want.mean(axis=0)))

    def test_packed_scores_are_near_float32_and_ignore_their_neighbours(self):
        self.assertIn("12 matrices in int8, packed", self.quantize(TINY).stdout)
        self.assert_near_float32()
        np.testing.assert_array_equal(scores(self.graph, [LENGTHS]), scores(self.graph, ALONE))

    def test_packing_that_changes_the_scores_is_dropped(self):
        exported = shutil.copytree(TINY, self.folder / "exported")
        config = json.loads((TINY / "config.json").read_text())
        (exported / "config.json").write_text(json.dumps(config | {"num_attention_heads": 4}))
        self.assertIn("not packed", self.quantize(exported).stdout)
        self.assert_near_float32()

    def test_an_existing_folder_is_kept(self):
        self.graph.parent.mkdir()
        self.graph.write_text("earlier")
        self.assertIn("name a new folder", self.quantize(TINY).stderr)
        self.assertEqual(self.graph.read_text(), "earlier")
