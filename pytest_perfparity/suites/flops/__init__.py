"""The flops suite, which checks calculators that turn a workload into training FLOPs."""
