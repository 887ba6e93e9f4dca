"""What PLUMED, GROMACS, Amber and OpenMM print beside their trajectories."""
