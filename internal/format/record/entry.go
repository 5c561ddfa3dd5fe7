package record

// Entry is a file in a zip archive, with all that is needed to read it. Its JSON is a stored format.
type Entry struct {
	// Name is the sender's text, with slashes between its folders. It is never used as a path.
	Name string `json:"name"`
	// Offset and Packed are the place and size of its bytes in the archive.
	Offset    int64  `json:"offset"`
	Packed    int64  `json:"packed"`
	Deflated  bool   `json:"deflated,omitempty"`
	Deflate64 bool   `json:"deflate64,omitempty"`
	Size      int64  `json:"size"`
	CRC       uint32 `json:"crc"`
}

// In names the entry together with its archive, as Java's tools do: orders.zip!/monday.xml.
func (e Entry) In(archive string) string { return archive + "!/" + e.Name }
