package cache

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/boundlab/boundlab/registry"
)

var key = strings.Repeat("ab", 32)

func stored(t testing.TB) (Cache, []byte) {
	c := Cache{Dir: t.TempDir()}
	err := c.Put(key, Entry{[][]byte{[]byte("header")}, [][]byte{[]byte("val"), nil, []byte("ue")}})
	content, unread := os.ReadFile(c.path(key))
	if err != nil || unread != nil {
		t.Fatal(err, unread)
	}
	return c, content
}

// parse also checks that keeping the value makes no difference to what is sound.
func parse(t *testing.T, key string, content []byte) (Entry, bool) {
	entry, sound := Decode(key, bytes.NewReader(content), int64(len(content)), true)
	if _, headerIsSound := Decode(key, bytes.NewReader(content), int64(len(content)), false); headerIsSound != sound {
		t.Fatalf("the entry is sound: %v, and its header: %v", sound, headerIsSound)
	}
	return entry, sound
}

func TestAnyDamageIsAMiss(t *testing.T) {
	c, content := stored(t)
	if entry, ok := c.Get(key, true); !ok || fmt.Sprintf("%s", entry) != "{[header] [val  ue]}" {
		t.Fatalf("got %q", entry)
	}
	for bit := range 8 * len(content) {
		flipped := slices.Clone(content)
		flipped[bit/8] ^= 1 << (bit % 8)
		_, flippedIsSound := parse(t, key, flipped)
		if _, cutIsSound := parse(t, key, content[:bit/8]); flippedIsSound || cutIsSound {
			t.Fatalf("damage at bit %d went unnoticed", bit)
		}
	}
	if _, ok := parse(t, strings.Repeat("cd", 32), content); ok {
		t.Error("an entry was read under another key")
	}
}

// The two tasks may come in either order, and the file must be what PutRecord writes for the finished record.
func TestADraftBecomesTheSameFile(t *testing.T) {
	value := Packed{[]byte("small"), bytes.Repeat([]byte{7}, hashBlock)}
	for _, order := range [][]int{{0, 1}, {1, 0}} {
		plain, drafted := Cache{Dir: t.TempDir()}, Cache{Dir: t.TempDir()}
		record := Record{Size: value.Size(), Stamp: 5, Output: Packed{[]byte("rows")}}
		complete := func() { record.Value, record.Doubtful = registry.Sum(value[1]), true }
		inOrder := func(_ int, task func(int)) {
			task(order[0])
			task(order[1])
		}
		if err := drafted.PutDraft(key, &record, []string{"line"}, value, complete, inOrder); err != nil {
			t.Fatal(err)
		}
		if err := plain.PutRecord(key, record, []string{"line"}, value); err != nil {
			t.Fatal(err)
		}
		got, _ := os.ReadFile(drafted.path(key))
		want, _ := os.ReadFile(plain.path(key))
		if len(want) < hashBlock || !bytes.Equal(got, want) {
			t.Errorf("in the order %v, the files differ", order)
		}
	}
}

func TestSurplus(t *testing.T) {
	c := Cache{Dir: t.TempDir()}
	ages := map[string]time.Duration{
		"entries/aa/" + strings.Repeat("a", 64):       100 * time.Hour,
		"downloads/" + strings.Repeat("b", 64):        10 * time.Hour,
		"entries/cc/" + strings.Repeat("c", 64):       0,
		"entries/ab/" + key + ".0123456789abcdef.tmp": 0, "entries/ab/" + key + ".fedcba9876543210.tmp": 2 * time.Hour,
		"thesis.tex": 999 * time.Hour, "entries/ab/notes.txt": 999 * time.Hour, "downloads/paper.pdf": 999 * time.Hour,
	}
	for name, age := range ages {
		path, when := filepath.Join(c.Dir, name), time.Now().Add(-age)
		if err := errors.Join(Publish(path, []byte("0123456789")), os.Chtimes(path, when, when)); err != nil {
			t.Fatal(err)
		}
	}
	files, err := c.Files()
	if err != nil || len(files) != 5 {
		t.Fatalf("listed %v, %v", files, err)
	}
	byAge, bySize := Surplus(files, 50*time.Hour, 999), Surplus(files, 999*time.Hour, 35)
	if len(byAge) != 2 || len(bySize) != 3 || !bySize[1].Download {
		t.Errorf("by age %v, and by size %v", byAge, bySize)
	}
}

func FuzzEntry(f *testing.F) {
	_, content := stored(f)
	f.Add(content)
	f.Fuzz(func(t *testing.T, content []byte) {
		if entry, ok := parse(t, key, content); ok && !bytes.Contains(content, slices.Concat(entry.Value...)) {
			t.Fatal("the entry is not the file's")
		}
	})
}
