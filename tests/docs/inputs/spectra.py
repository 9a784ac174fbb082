"""The files that docs/spectra.md expects its reader to have."""

from pathlib import Path

from synthetic_spectra import MOLECULES, library_text, queries_text

Path("library.mgf").write_text(library_text(MOLECULES[::2]))
Path("run.mgf").write_text(queries_text(MOLECULES[1:40:8]))
Path("structures.smi").write_text("".join(f"{s} DB{i}\n" for i, s in enumerate(MOLECULES)))
rows = (f"{query},{smiles}\n" for query in range(1, 6) for smiles in MOLECULES)
Path("candidates.csv").write_text("query_id,smiles\n" + "".join(rows))
truth = (f"{query},{smiles}\n" for query, smiles in enumerate(MOLECULES[1:40:8], 1))
Path("truth.csv").write_text("query_id,smiles\n" + "".join(truth))
