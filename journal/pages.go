package journal

import (
	"bytes"
	"encoding/binary"
	"io"
	"math"
	"slices"

	bolt "go.etcd.io/bbolt"
)

// The parts of bbolt's page layout that checkPages needs.
const (
	headerSize  = 16 // id 8, flags 2, count 2, overflow 4
	elementSize = 16 // branch: offset 4, key 4, child 8; leaf: flags 4, offset 4, key 4, value 4
	bucketSize  = 16 // root 8, sequence 8; with no root, the bucket's one page follows

	metaRootOffset     = headerSize + 16
	metaFreelistOffset = headerSize + 32
	noFreelist         = math.MaxUint64

	branchPage   = 0x01
	leafPage     = 0x02
	freelistPage = 0x10
	bucketValue  = 0x01
)

// maxFullCheckPages is the page count up to which every page of a file is checked.
const maxFullCheckPages = 128

// checkPages detects the corruption that recover cannot handle. bbolt does not validate page
// headers, so one wrong byte can cause a stack overflow or exhaust memory. Tx.Check reads the
// entire file, on a goroutine whose panics cannot be recovered. In a large file, checkPages covers
// the freelist and the leftmost and rightmost paths of each tree, where writes occur.
func checkPages(file io.ReaderAt, tx *bolt.Tx) error {
	size := uint64(tx.DB().Info().PageSize)
	c := pageChecker{file: file, pageSize: size, pageCount: uint64(tx.Size()) / size, visited: map[uint64]bool{}}
	meta := make([]byte, metaFreelistOffset+8)
	if _, err := file.ReadAt(meta, int64(tx.ID()%2)*int64(size)); err != nil {
		return err
	}
	if err := c.checkTree(readUint64(meta[metaRootOffset:])); err != nil {
		return err
	}
	if id := readUint64(meta[metaFreelistOffset:]); id != noFreelist {
		return c.checkFreelist(id)
	}
	return nil
}

type pageChecker struct {
	file                io.ReaderAt
	pageSize, pageCount uint64 // pageSize is in bytes
	visited             map[uint64]bool
	previousKey         []byte // the last key visited in the current bucket
}

// checkKeyOrder records key and reports whether it is not less than the previous key. Unsorted
// keys make searches return wrong results.
func (c *pageChecker) checkKeyOrder(key []byte) bool {
	previous := c.previousKey
	c.previousKey = key
	return bytes.Compare(previous, key) <= 0
}

func (c *pageChecker) isUnvisitedPage(id uint64) bool {
	return id >= 2 && id < c.pageCount && !c.visited[id]
}

// visitPage reads page id with its overflow pages. A page that is visited twice is corrupt.
func (c *pageChecker) visitPage(id uint64) ([]byte, error) {
	if !c.isUnvisitedPage(id) {
		return nil, errCorrupt
	}
	page := make([]byte, c.pageSize)
	if _, err := c.file.ReadAt(page, int64(id*c.pageSize)); err != nil {
		return nil, err
	}
	overflow := readUint32(page[12:])
	if readUint64(page) != id {
		return nil, errCorrupt
	}
	for i := range overflow + 1 {
		if !c.isUnvisitedPage(id + i) {
			return nil, errCorrupt
		}
		c.visited[id+i] = true
	}
	if overflow == 0 {
		return page, nil
	}
	page = slices.Concat(page, make([]byte, overflow*c.pageSize))
	_, err := c.file.ReadAt(page[c.pageSize:], int64((id+1)*c.pageSize))
	return page, err
}

func (c *pageChecker) checkTree(id uint64) error {
	page, err := c.visitPage(id)
	if err != nil {
		return err
	}
	if readUint16(page[8:]) == leafPage {
		return c.checkLeaf(page)
	}
	count := readUint16(page[10:])
	if readUint16(page[8:]) != branchPage || count == 0 {
		return errCorrupt
	}
	next := headerSize + count*elementSize // keys follow the elements, with no gaps
	for i := range count {
		elementOffset := headerSize + i*elementSize
		offset := readUint32(page[elementOffset:])
		keySize := readUint32(page[elementOffset+4:])
		child := readUint64(page[elementOffset+8:])
		if elementOffset+offset != next || next+keySize > uint64(len(page)) ||
			!c.checkKeyOrder(page[next:next+keySize]) || !c.isUnvisitedPage(child) {
			return errCorrupt
		}
		next += keySize
		if c.pageCount <= maxFullCheckPages || i == 0 || i == count-1 {
			if err := c.checkTree(child); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *pageChecker) checkLeaf(page []byte) error {
	count := readUint16(page[10:])
	next := headerSize + count*elementSize
	for i := range count {
		elementOffset := headerSize + i*elementSize
		flags := readUint32(page[elementOffset:])
		offset := readUint32(page[elementOffset+4:])
		keySize := readUint32(page[elementOffset+8:])
		valueSize := readUint32(page[elementOffset+12:])
		if elementOffset+offset != next || next+keySize+valueSize > uint64(len(page)) ||
			!c.checkKeyOrder(page[next:next+keySize]) {
			return errCorrupt
		}
		next += keySize + valueSize
		if flags&bucketValue != 0 {
			if err := c.checkBucket(page[next-valueSize : next]); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *pageChecker) checkBucket(value []byte) error {
	defer func(name []byte) { c.previousKey = name }(c.previousKey)
	c.previousKey = nil
	if len(value) == bucketSize {
		return c.checkTree(readUint64(value))
	}
	if len(value) < bucketSize+headerSize || readUint64(value) != 0 || readUint16(value[bucketSize+8:]) != leafPage {
		return errCorrupt
	}
	return c.checkLeaf(value[bucketSize:])
}

func (c *pageChecker) checkFreelist(id uint64) error {
	page, err := c.visitPage(id)
	if err != nil {
		return err
	}
	count, ids := readUint16(page[10:]), page[headerSize:]
	if count == math.MaxUint16 { // the count overflowed and is stored as the first element
		count, ids = readUint64(ids), ids[8:]
	}
	if readUint16(page[8:]) != freelistPage || count > uint64(len(ids)/8) {
		return errCorrupt
	}
	var previous uint64
	for i := range count {
		free := readUint64(ids[i*8:])
		if free <= previous || !c.isUnvisitedPage(free) {
			return errCorrupt
		}
		previous = free
	}
	return nil
}

func readUint16(data []byte) uint64 { return uint64(binary.NativeEndian.Uint16(data)) }
func readUint32(data []byte) uint64 { return uint64(binary.NativeEndian.Uint32(data)) }
func readUint64(data []byte) uint64 { return binary.NativeEndian.Uint64(data) }
