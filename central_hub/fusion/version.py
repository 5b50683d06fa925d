"""Which fusion this is. The store keeps the vehicles that another one made."""

# Raise it in any release that can make other vehicles from the same votes. Release 0.2.0 had 2.
FUSION_VERSION = 4
