// Package stagetest helps the tests of stages. It makes small files of the image datasets, and finds PyTorch.
package stagetest

import (
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
)

// Images returns files of noise images whose brightness follows their class, by their paths below
// the folders mnist, cifar10 and cifar100. Each has count training images, and half as many to test on.
func Images(count int) map[string][]byte {
	rng, files := rand.New(rand.NewPCG(1, 1)), map[string][]byte{}
	image := func(size, class int) []byte {
		pixels := make([]byte, size)
		for i := range pixels {
			pixels[i] = byte(rng.IntN(100) + 15*class)
		}
		return pixels
	}
	for split, names := range [][3]string{
		{"train", "data_batch_1.bin", "train.bin"}, {"t10k", "test_batch.bin", "test.bin"},
	} {
		n := uint32(count >> split)
		images, _ := binary.Append(nil, binary.BigEndian, []uint32{0x803, n, 8, 8})
		labels, _ := binary.Append(nil, binary.BigEndian, []uint32{0x801, n})
		var ten, hundred []byte
		for i := range int(n) {
			class := i % 10
			images, labels = append(images, image(64, class)...), append(labels, byte(class))
			ten = append(append(ten, byte(class)), image(3072, class)...)
			hundred = append(append(hundred, 0, byte(class)), image(3072, class)...)
		}
		files["mnist/"+names[0]+"-images-idx3-ubyte"], files["mnist/"+names[0]+"-labels-idx1-ubyte"] = images, labels
		files["cifar10/"+names[1]], files["cifar100/"+names[2]] = ten, hundred
	}
	return files
}

// WriteImages writes Images(40) below dir.
func WriteImages(t testing.TB, dir string) {
	t.Helper()
	for name, content := range Images(40) {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, content, 0o666)); err != nil {
			t.Fatal(err)
		}
	}
}
