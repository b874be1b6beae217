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

// namedFiles holds the content of some files, by their names without the folders.
type namedFiles = map[string][]byte

// members returns the files of a folder, or those of an archive whose names match.
func members(job *registry.Job, file registry.File, pattern string) (namedFiles, error) {
	found := namedFiles{}
	for _, part := range file.Parts {
		content, err := job.Read(part)
		if err != nil {
			return nil, err
		}
		isArchive := part.Name == "" // Only the files of a folder have names.
		if isArchive {
			return unpack(content, file.Path, pattern)
		}
		if found[part.Name] != nil {
			return nil, fmt.Errorf("%s holds %s twice: name the folder of one dataset", file.Path, part.Name)
		}
		found[part.Name] = content
	}
	return found, nil
}

// unpack returns the files of a zip or tar archive whose names match. The name is for messages.
func unpack(archive []byte, name, pattern string) (namedFiles, error) {
	u := &unpacker{archive: archive, pattern: pattern, found: namedFiles{}}
	walk := u.walkTar
	if bytes.HasPrefix(archive, []byte("PK")) {
		walk = u.walkZip
	}
	if err := walk(); err != nil {
		return nil, fmt.Errorf("%s is not a whole .tar, .tar.gz or .zip archive: %w", name, err)
	}
	return u.found, nil
}

// An unpacker collects the members of an archive whose names match a pattern.
type unpacker struct {
	archive []byte
	pattern string
	found   namedFiles
	total   int // bytes found
}

// likelyRatio is more than images are compressed by. A header may claim any size, so no more is taken on its word.
const likelyRatio = 4

func (u *unpacker) add(member string, claimedSize int64, content io.Reader) error {
	name := path.Base(member)
	matches, _ := path.Match(u.pattern, name) // The patterns are constants.
	hidden := strings.HasPrefix(name, ".")    // macOS adds such a file beside each real one.
	if !matches || hidden {
		return nil
	}
	room := max(0, min(claimedSize, likelyRatio*int64(len(u.archive))))
	buffer := bytes.NewBuffer(registry.Allocate[byte](int(room) + bytes.MinRead)[:0])
	_, err := buffer.ReadFrom(sheet.Limit(content))
	u.total += buffer.Len()
	if u.total > sheet.MaxBytes || u.found[name] != nil {
		return fmt.Errorf("it holds %s twice, or over 2 GiB in all", name)
	}
	u.found[name] = buffer.Bytes()
	return err
}

func (u *unpacker) walkTar() error {
	stream, err := sheet.Expand(u.archive)
	if err != nil {
		return err
	}
	archive := tar.NewReader(stream)
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			_, err = io.Copy(io.Discard, stream) // The checksum of gzip comes last.
			return err
		}
		if err != nil {
			return err
		}
		if header.Typeflag != tar.TypeReg {
			continue
		}
		if err := u.add(header.Name, header.Size, archive); err != nil {
			return err
		}
	}
}

func (u *unpacker) walkZip() error {
	archive, err := zip.NewReader(bytes.NewReader(u.archive), int64(len(u.archive)))
	if err != nil {
		return err
	}
	for _, member := range archive.File {
		info := member.FileInfo()
		if info.IsDir() {
			continue
		}
		content, err := member.Open()
		if err != nil {
			return err
		}
		err = u.add(member.Name, info.Size(), content)
		if err := errors.Join(err, content.Close()); err != nil {
			return err
		}
	}
	return nil
}
