"""What every kind of suite shares: the user's project, cases, checks, skips and waivers."""
