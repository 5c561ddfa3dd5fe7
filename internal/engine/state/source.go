package state

import (
	"path"
	"strconv"
)

// Source is the address of the batch's file, such as s3://bucket/orders.zip!/monday.xml.
func (b *Batch) Source() string {
	if b.Entry != nil {
		return b.Entry.In(b.Upload.Address)
	}
	return b.Upload.Address
}

// Name is the last part of Source.
func (b *Batch) Name() string {
	if b.Entry != nil {
		return path.Base(b.Entry.Name)
	}
	return b.Upload.Name()
}

// Size is the bytes of the batch's file, once it is out of any zip archive.
func (b *Batch) Size() int64 {
	if b.Entry != nil {
		return b.Entry.Size
	}
	return b.Upload.Size
}

// EntryIDs names the batches of an archive's first n files, in name order.
func EntryIDs(archive string, n int) []string {
	ids := make([]string, n)
	for i := range ids {
		ids[i] = EntryID(archive, i)
	}
	return ids
}

// EntryID names the batch of one of an archive's files, by its index in name order, from 0.
func EntryID(archive string, index int) string { return Digest(archive, strconv.Itoa(index)) }
