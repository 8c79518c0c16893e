"""The flops gate: calculators that turn a model and a workload into training FLOPs."""
