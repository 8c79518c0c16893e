# perfparity golden, format 2. Change it with: pytest --update-golden
figures:
  completed: 9.0
  median_ttft: 0.1
  total_token_throughput: 1200.0
