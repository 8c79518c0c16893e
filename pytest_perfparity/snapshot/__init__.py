"""Any config to a plain tree, the tree to golden text and back, and the differences between two trees."""
