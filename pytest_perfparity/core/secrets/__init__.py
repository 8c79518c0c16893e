"""What counts as a secret, and how secrets are kept out of goldens, reports and messages.

A hidden value is not compared, so hiding a setting by mistake lets a change to it pass. The
decision therefore has two steps. `names` says how strongly a name suggests a secret, and `values`
says whether a value is one under such a name. `structures` and `text` find the name that belongs
to a value. `known` remembers the secrets of one run, and `scrubbing` removes them from results.
"""

from pytest_perfparity.core.secrets.known import Secrets
from pytest_perfparity.core.secrets.values import REDACTED

__all__ = ["REDACTED", "Secrets"]
