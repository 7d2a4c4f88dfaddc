package recording

// Limits that every reader checks before it allocates.
const (
	// MaxRecordBytes bounds one record, message or decompressed chunk.
	MaxRecordBytes = 1 << 30
	// MaxNesting bounds how deeply message types may contain one another.
	MaxNesting = 64
)
