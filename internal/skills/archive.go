package skills

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
)

// maxTarStreamSize limits a decompressed tar stream, whose headers are otherwise unbounded.
const maxTarStreamSize = maxUnpackedSize + maxEntryCount*(4<<10)

// extractArchive adds the entries of a zip or tar.gz archive.
func (b *Bundle) extractArchive(archive []byte) error {
	switch {
	case bytes.HasPrefix(archive, []byte("PK")):
		return b.extractZip(archive)
	case bytes.HasPrefix(archive, []byte("\x1f\x8b")):
		return b.extractTarGz(archive)
	}
	return newRejectedError("its archive is neither a zip nor a tar.gz")
}

func (b *Bundle) extractZip(archive []byte) error {
	reader, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	if err != nil {
		return newDamagedArchiveError(err)
	}
	for _, file := range reader.File {
		content, err := file.Open()
		if err != nil {
			return newDamagedArchiveError(err)
		}
		err = b.addEntry(file.Name, file.Mode(), content)
		content.Close()
		if err != nil {
			return err
		}
	}
	return nil
}

func (b *Bundle) extractTarGz(archive []byte) error {
	unzipped, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return newDamagedArchiveError(err)
	}
	stream := &io.LimitedReader{R: unzipped, N: maxTarStreamSize}
	for reader := tar.NewReader(stream); ; {
		header, err := reader.Next()
		switch {
		case stream.N == 0:
			return newUnpackedSizeError()
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return newDamagedArchiveError(err)
		case header.Typeflag == tar.TypeXGlobalHeader: // `git archive` writes one
			continue
		}
		mode := header.FileInfo().Mode()
		if header.Typeflag != tar.TypeReg && header.Typeflag != tar.TypeDir {
			mode = fs.ModeIrregular // a hard link has the mode of a plain file
		}
		if err := b.addEntry(header.Name, mode, reader); err != nil {
			return err
		}
	}
}

func newDamagedArchiveError(err error) error {
	return newRejectedError("its archive is damaged: %v", err)
}
