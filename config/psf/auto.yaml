# criterion=auto chooses the family.
_target_: null
