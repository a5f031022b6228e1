"""The unit of work, and what it holds: keys, ids, items, receipts and history."""
