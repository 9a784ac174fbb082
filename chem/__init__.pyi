from .molecules.reading import read_molecules as read_molecules
