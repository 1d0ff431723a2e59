"""CRISCO (Tian et al., ASE 2022), the baseline generator: scripted participants by constraint solving."""
