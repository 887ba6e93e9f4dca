//! Trajectories as networks of contact maps.
