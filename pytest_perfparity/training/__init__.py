"""What is known about training jobs: models, workloads, layouts, devices and FLOP counts."""
