"""Models and workloads: their description, their FLOP count, their layouts and devices."""
