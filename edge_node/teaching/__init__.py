"""A node learns from the hub's labels. Only `trainer` and `validation` import anything heavy."""
