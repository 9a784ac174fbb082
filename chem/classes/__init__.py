"""Classes of molecules: tables of SMILES and labels, and a classifier that takes SMILES."""
