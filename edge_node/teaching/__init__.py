"""A node learns from the hub's labels. Only `trainer` and `exam` import anything heavy."""
