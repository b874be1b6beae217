package datasets

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/internal/sheet"
)

// members returns the files of a folder or an archive, by their names without the folders.
func members(file registry.File, pattern string) (map[string][]byte, error) {
	found := map[string][]byte{}
	for _, part := range file.Parts {
		content, err := part.Read()
		if err != nil {
			return nil, err
		}
		if part.Name == "" {
			return unpack(content, file.Path, pattern)
		}
		if found[part.Name] != nil {
			return nil, fmt.Errorf("%s holds %s twice: name the folder of one dataset", file.Path, part.Name)
		}
		found[part.Name] = content
	}
	return found, nil
}

// unpack returns the files of a zip or tar archive whose names match.
func unpack(content []byte, name, pattern string) (map[string][]byte, error) {
	found, total := map[string][]byte{}, 0
	keep := func(member string, size int64, r io.Reader) error {
		base := path.Base(member)
		if matches, _ := path.Match(pattern, base); !matches || strings.HasPrefix(base, ".") {
			return nil
		}
		var buffer bytes.Buffer
		// A header may claim any size, so this takes no more than is likely.
		buffer.Grow(int(max(0, min(size, 4*int64(len(content))))) + bytes.MinRead)
		_, err := buffer.ReadFrom(sheet.Limit(r))
		total += buffer.Len()
		if total > sheet.MaxBytes || found[base] != nil {
			return fmt.Errorf("it holds %s twice, or over 2 GiB in all", base)
		}
		found[base] = buffer.Bytes()
		return err
	}
	walk := walkTar
	if bytes.HasPrefix(content, []byte("PK")) {
		walk = walkZip
	}
	if err := walk(content, keep); err != nil {
		return nil, fmt.Errorf("%s is not a whole .tar, .tar.gz or .zip archive: %w", name, err)
	}
	return found, nil
}

func walkTar(content []byte, visit func(string, int64, io.Reader) error) error {
	stream, err := sheet.Expand(content)
	for archive := tar.NewReader(stream); err == nil; {
		var header *tar.Header
		if header, err = archive.Next(); errors.Is(err, io.EOF) {
			_, err = io.Copy(io.Discard, stream) // gzip's checksum comes last
			return err
		} else if err == nil && header.Typeflag == tar.TypeReg {
			err = visit(header.Name, header.Size, archive)
		}
	}
	return err
}

func walkZip(content []byte, visit func(string, int64, io.Reader) error) error {
	archive, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	for i := 0; err == nil && i < len(archive.File); i++ {
		var member io.ReadCloser
		if member, err = archive.File[i].Open(); err == nil && !archive.File[i].FileInfo().IsDir() {
			err = errors.Join(visit(archive.File[i].Name, archive.File[i].FileInfo().Size(), member), member.Close())
		}
	}
	return err
}
