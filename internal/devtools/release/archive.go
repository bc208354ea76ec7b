package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io/fs"
	"time"
)

type archiveFile struct {
	name string
	mode fs.FileMode
	data []byte
}

// modificationTime is the modification time of every file, so that the same source gives the same checksums.
var modificationTime = time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)

// buildTarGz returns a .tar.gz that holds files in directory.
func buildTarGz(directory string, files []archiveFile) ([]byte, error) {
	var out bytes.Buffer
	compressor := gzip.NewWriter(&out)
	w := tar.NewWriter(compressor)
	for _, file := range files {
		header := &tar.Header{
			Name: directory + "/" + file.name, Mode: int64(file.mode),
			Size: int64(len(file.data)), ModTime: modificationTime,
		}
		if err := w.WriteHeader(header); err != nil {
			return nil, err
		}
		if _, err := w.Write(file.data); err != nil {
			return nil, err
		}
	}
	err := errors.Join(w.Close(), compressor.Close())
	return out.Bytes(), err
}

// buildZip returns a .zip that holds files in directory.
func buildZip(directory string, files []archiveFile) ([]byte, error) {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, file := range files {
		header := &zip.FileHeader{Name: directory + "/" + file.name, Method: zip.Deflate, Modified: modificationTime}
		header.SetMode(file.mode)
		entry, err := w.CreateHeader(header)
		if err != nil {
			return nil, err
		}
		if _, err := entry.Write(file.data); err != nil {
			return nil, err
		}
	}
	err := w.Close()
	return out.Bytes(), err
}
