from .molecules.reading import read_molecules as read_molecules
from .molecules.edit_distance import molecule_edit_distance as molecule_edit_distance
from .molecules.graphs import to_graph as to_graph
from .molecules.rounding import to_mol as to_mol
