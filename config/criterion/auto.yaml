# The default method of `blurfit restore`.
_target_: null
with:
  solver: null
  search: null
