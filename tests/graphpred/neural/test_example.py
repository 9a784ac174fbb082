import runpy
from pathlib import Path

EXAMPLE = Path(__file__).resolve().parents[3] / "examples" / "graph_decoder.py"


def test_the_decoders_loss_falls():
    losses = runpy.run_path(str(EXAMPLE))["train"](steps=120)
    assert losses[-1] < losses[30] < losses[0]
    assert losses[-1] < losses[0] / 20
