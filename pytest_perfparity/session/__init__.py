"""The gate inside a pytest session: workers run the checks, and one controller reports them."""
