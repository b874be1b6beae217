package remote

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"strings"
)

// A Store is a place for named objects. Names are paths with slashes, and this package makes them all.
// Its methods may be called from several goroutines at once. An error means that the store is out of reach.
type Store interface {
	// List returns the sizes of a folder's objects, by their names within it. A folder that was never made has none.
	List(ctx context.Context, folder string) (map[string]int64, error)
	// Get returns an object, of which it reads no more than objectSize bytes. If there is none, the error is errAbsent.
	Get(ctx context.Context, name string) ([]byte, error)
	// Put makes an object appear whole, in place of any other of its name.
	Put(ctx context.Context, name string, content []byte) error
}

// objectSize is the most that an object holds. So one request carries it, a retry repeats little, and a push that
// is killed leaves no unfinished upload behind.
const objectSize = 8 << 20

var errAbsent = errors.New("no such object")

// Locate checks the name of a remote, and returns it in a form that holds in any working folder.
// Its errors never quote the name, which may hold a password.
func Locate(location string) (string, error) {
	if strings.HasPrefix(location, s3Scheme) {
		bucket, prefix, err := splitS3(location)
		return strings.TrimSuffix(s3Scheme+bucket+"/"+prefix, "/"), err
	}
	// Without this, a mistyped address would be taken for a folder.
	if strings.Contains(location, "://") || strings.HasPrefix(strings.ToLower(location), "s3:") {
		return "", errors.New("a remote is a folder or s3://BUCKET/PREFIX; " + whereServersGo)
	}
	if strings.HasPrefix(location, "~") {
		return "", errors.New("the shell left the ~ in the remote's name as it is: write $HOME instead")
	}
	return filepath.Abs(location)
}

// openStore takes a name that Locate has returned.
func openStore(location string) (Store, error) {
	if strings.HasPrefix(location, s3Scheme) {
		return openS3(location)
	}
	return folder(location), nil
}

// readObject reads an object that should have the given size.
func readObject(body io.Reader, size int64) ([]byte, error) {
	if size < 0 { // The server did not say.
		return io.ReadAll(io.LimitReader(body, objectSize))
	}
	content := make([]byte, min(size, objectSize))
	_, err := io.ReadFull(body, content)
	return content, err
}
