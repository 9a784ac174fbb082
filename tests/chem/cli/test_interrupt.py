import subprocess
import sys

PROGRAM = """
import hashlib, signal, sys, threading
from chem.cli.interrupt import watch_for_interrupt
from graphpred.output import atomic_write

signal.signal(signal.SIGINT, signal.default_int_handler)
watch_for_interrupt()
with atomic_write(sys.argv[1]):
    threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
    hashlib.pbkdf2_hmac("sha256", b"", b"", 2**31 - 1)  # minutes in C, as a large solve is
"""


def test_ctrl_c_ends_a_call_that_python_cannot_interrupt(tmp_path):
    (tmp_path / "model").write_text("old")
    done = subprocess.run([sys.executable, "-c", PROGRAM, tmp_path / "model"], timeout=60)
    assert done.returncode == 130
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"model": "old"}
