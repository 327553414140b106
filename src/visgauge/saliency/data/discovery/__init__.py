"""The steps of `finding`: guessing patterns from folders, and matching files strictly by them."""
