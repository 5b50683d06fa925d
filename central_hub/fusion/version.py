"""Which fusion this is. The store keeps the vehicles that another one made."""

# Raise it in any release that can make other vehicles from the same votes. Release 0.1.0 had 1.
FUSION_VERSION = 2
