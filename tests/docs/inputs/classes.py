"""A small stand-in for MUTAG.zip."""

import shutil
from pathlib import Path

from tu_files import rings_and_stars, tu_parts, write_tu

if __name__ == "__main__":
    write_tu(Path("MUTAG"), tu_parts(*rings_and_stars(range(4, 14))))
    shutil.make_archive("MUTAG", "zip", ".", "MUTAG")
