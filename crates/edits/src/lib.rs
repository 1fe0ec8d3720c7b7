//! Atomic, checkpointed workspace edits with receipts, crash recovery and rewind.
