"""What all other ops are made from: copies, factories, views, writes, sums and joins."""
