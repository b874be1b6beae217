package remote

import (
	"bytes"
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/sync/errgroup"
	"pgregory.net/rapid"

	"github.com/boundlab/boundlab/runner/internal/remote/remotetest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func onS3(t *testing.T) (Store, *remotetest.Gateway) {
	gateway := remotetest.NewGateway(t)
	remotetest.Setenv(t, gateway.Env...)
	return must(openStore(gateway.Remote + "/a b+é")), gateway
}

func TestStoresKeepTheirContract(t *testing.T) {
	t.Run("folder", func(t *testing.T) { testContract(t, folder(t.TempDir())) })
	t.Run("s3", func(t *testing.T) {
		store, _ := onS3(t)
		testContract(t, store)
	})
}

func testContract(t *testing.T, store Store) {
	ctx := t.Context()
	if sizes := must(store.List(ctx, "never/made")); len(sizes) > 0 {
		t.Errorf("an absent folder has %v", sizes)
	}
	if _, err := store.Get(ctx, "never/made"); !errors.Is(err, errAbsent) {
		t.Errorf("an absent object gives %v", err)
	}
	must(0, store.Put(ctx, "many-more/x", []byte("first")))
	must(0, store.Put(ctx, "many-more/x", []byte("second")))
	if got := must(store.Get(ctx, "many-more/x")); string(got) != "second" {
		t.Errorf("got %q", got)
	}

	// S3 lists 1,000 keys a page.
	want := map[string]int64{}
	var puts errgroup.Group
	puts.SetLimit(requests)
	for i := range 1100 {
		want[fmt.Sprint(i)] = int64(1 + i%7)
		puts.Go(func() error { return store.Put(ctx, fmt.Sprint("many/", i), make([]byte, 1+i%7)) })
	}
	must(0, puts.Wait())
	if got := must(store.List(ctx, "many")); !maps.Equal(got, want) {
		t.Errorf("listed %d of %d objects, or wrong sizes", len(got), len(want))
	}

	cancelled, cancel := context.WithCancel(ctx)
	cancel()
	if _, err := store.List(cancelled, "many"); err == nil {
		t.Error("a listing that was cancelled passed for whole")
	}
}

func TestAMissingFolderIsAnOutage(t *testing.T) {
	store := folder(filepath.Join(t.TempDir(), "not-mounted"))
	_, listing := store.List(t.Context(), "a")
	_, getting := store.Get(t.Context(), "a/b")
	if !errors.Is(listing, errNoFolder) || !errors.Is(getting, errNoFolder) {
		t.Errorf("got %v and %v", listing, getting)
	}
}

func TestS3SitsOutA503(t *testing.T) {
	store, gateway := onS3(t)
	var count atomic.Int64
	gateway.SetFault(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if count.Add(1)%3 == 0 {
			server.ServeHTTP(w, r)
			return
		}
		_, _ = io.CopyN(io.Discard, r.Body, 3) // The next try must send the whole again.
		http.Error(w, "<Error><Code>SlowDown</Code></Error>", http.StatusServiceUnavailable)
	})
	must(0, store.Put(t.Context(), "a/b", []byte("content")))
	sizes := must(store.List(t.Context(), "a"))
	content := must(store.Get(t.Context(), "a/b"))
	if sizes["b"] != 7 || string(content) != "content" || count.Load() != 9 {
		t.Errorf("got %v and %q in %d requests", sizes, content, count.Load())
	}
}

func TestS3AsksAgainForAnObjectThatBreaksOff(t *testing.T) {
	store, gateway := onS3(t)
	want := bytes.Repeat([]byte("0123456789"), 10_000)
	must(0, store.Put(t.Context(), "a", want))
	var breaks atomic.Int64
	gateway.SetFault(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		answer := httptest.NewRecorder()
		server.ServeHTTP(answer, r)
		maps.Copy(w.Header(), answer.Header())
		if breaks.Add(-1) >= 0 {
			answer.Body.Truncate(50_000)
		}
		_, _ = answer.Body.WriteTo(w)
	})
	breaks.Store(bodyTries - 1)
	if got := must(store.Get(t.Context(), "a")); !bytes.Equal(got, want) {
		t.Errorf("got %d bytes", len(got))
	}
	breaks.Store(bodyTries)
	if _, err := store.Get(t.Context(), "a"); err == nil || errors.Is(err, errAbsent) {
		t.Errorf("an object that never arrives gives %v", err)
	}
}

// The clock here is a simulated one.
func TestAConnectionMayBeSlowButNotStall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ours, theirs := net.Pipe()
		go func() {
			for range 10 {
				time.Sleep(stallLimit / 2)
				must(theirs.Write([]byte{1}))
			}
		}()
		got, err := io.ReadAll(watchedConnection{ours})
		if len(got) != 10 || !errors.Is(err, os.ErrDeadlineExceeded) {
			t.Errorf("got %d bytes, and %v", len(got), err)
		}
	})
}

// mock opens a bucket on a server that gives one answer to everything.
func mock(t *testing.T, answer http.HandlerFunc) Store {
	server := httptest.NewServer(answer)
	t.Cleanup(server.Close)
	remotetest.Setenv(t, remotetest.Env(t, server.URL)...)
	return must(openStore("s3://bucket"))
}

func TestS3FollowsNoRedirect(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("it followed") }))
	defer other.Close()
	store := mock(t, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, other.URL, http.StatusTemporaryRedirect)
	})
	if _, err := store.Get(t.Context(), "a"); err == nil || errors.Is(err, errAbsent) {
		t.Errorf("got %v", err)
	}
}

func TestS3sRefusalsGetAdviceAndQuoteNoKey(t *testing.T) {
	for _, c := range []struct {
		status       int
		fields, want string
	}{
		{403, "<Code>InvalidAccessKeyId</Code>", "credentials from the AWS_* variables are wrong"},
		{400, "<Code>InvalidToken</Code>", "have expired"},
		{400, "<Code>AuthorizationHeaderMalformed</Code><Region>eu-west-2</Region>", `"eu-west-2", so set $AWS_REGION`},
		{400, "<Code>Other</Code>", `answered 400 "Other"`},
	} {
		store := mock(t, func(w http.ResponseWriter, r *http.Request) {
			http.Error(w, "<Error>"+c.fields+"<Message>"+r.Header.Get("Authorization")+"</Message></Error>", c.status)
		})
		_, err := store.List(t.Context(), "a")
		message := fmt.Sprint(err)
		if !strings.Contains(message, c.want) || strings.Contains(message, remotetest.KeyID) {
			t.Errorf("%s gives %s", c.fields, message)
		}
	}
}

func TestS3TrustsTheCABundle(t *testing.T) {
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	bundle := filepath.Join(t.TempDir(), "ca.pem")
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	must(0, os.WriteFile(bundle, certificate, 0o666))
	remotetest.Setenv(t, append(remotetest.Env(t, server.URL), "AWS_CA_BUNDLE="+bundle)...)
	if _, err := must(openStore("s3://bucket")).Get(t.Context(), "a"); !errors.Is(err, errAbsent) {
		t.Errorf("got %v", err)
	}
}

// The library has a provider of credentials that asks a cloud machine's metadata service. Nothing of ours leads to
// it, so the linker leaves it out, and its paths with it. This reads the test's own program, and makes no request.
func TestNoCodeForAMetadataServiceIsLinked(t *testing.T) {
	program := must(os.ReadFile(must(os.Executable())))
	linked := func(words ...string) bool { return bytes.Contains(program, []byte(strings.Join(words, "/"))) }
	if !linked("minio-go", "v7", "pkg", "credentials.(*Static).Retrieve") {
		t.Fatal("the program does not show what is linked")
	}
	if linked("pkg", "credentials.(*IAM)") || linked("latest", "meta-data") || linked("latest", "api", "token") {
		t.Error("the program has code for a metadata service")
	}
}

func TestLocate(t *testing.T) {
	for location, want := range map[string]string{
		"s3://bucket":             "s3://bucket",
		"s3://bucket/":            "s3://bucket",
		"s3://bucket//a/../../b/": "s3://bucket/b",
		"shared/cache":            must(filepath.Abs("shared/cache")),
	} {
		if got := must(Locate(location)); got != want {
			t.Errorf("%s gives %s", location, got)
		}
	}
	for _, location := range []string{
		"s3://", "s3:/bucket", "S3://bucket", "gs://bucket", "s3://host:9000/bucket", "~/shared",
		"s3://id:hidden@bucket", "s3://id:a/hidden@bucket", "https://id:hidden@host/bucket", "s3://bucket/a?key=hidden",
	} {
		if _, err := Locate(location); err == nil || strings.Contains(err.Error(), "hidden") {
			t.Errorf("%s gives %v", location, err)
		}
	}
}

func TestASectionIsPartOfTheWhole(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		arrays := rapid.SliceOf(rapid.SliceOf(rapid.Byte())).Draw(t, "arrays")
		whole := slices.Concat(arrays...)
		start := rapid.IntRange(0, len(whole)).Draw(t, "start")
		size := rapid.IntRange(0, len(whole)-start).Draw(t, "size")
		if got := section(arrays, int64(start), int64(size)); !bytes.Equal(got, whole[start:start+size]) {
			t.Fatalf("got %v", got)
		}
	})
}
