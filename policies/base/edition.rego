package writ

# METADATA
# description: |
#   Which of Writ's default rules these are. It rises with each fix, so that `writ status` can say what a copy lacks.
#   `writ policy upgrade` sets it.
edition := 2
