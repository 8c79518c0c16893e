"""Number formats, however a name or a config spells them."""

import re

# The narrowest format comes first: `bf16_with_fp8_current_scaling_mixed` counts as FP8.
_PATTERNS = {
    "fp4": r"fp4|float4",
    "fp8": r"fp8|float8",
    "bf16": r"bf16|bfloat16",
    "fp16": r"fp16|float16|\bhalf\b|^16-(mixed|true)$",  # The last is Lightning's spelling.
    "fp32": r"fp32|float32|^32-true$",
}


def number_format_in(text: str) -> str | None:
    """Return the narrowest format that the text names: fp4, fp8, bf16, fp16 or fp32."""
    for number_format, pattern in _PATTERNS.items():
        if re.search(pattern, text, re.IGNORECASE):
            return number_format
    return None
