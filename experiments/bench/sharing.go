//go:build unix

package main

import (
	"bufio"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

// rcloneFlags make it as fast as we found for small files: many at once, and no request but the copy itself.
var rcloneFlags = []string{
	"--config=", "--transfers=32", "--checkers=32", "--fast-list", "--no-check-dest", "--use-server-modtime",
	"--s3-provider=SeaweedFS", "--s3-no-check-bucket", "--s3-no-head", "--s3-no-head-object",
	"--s3-access-key-id=test-key-id", "--s3-secret-access-key=test-secret",
}

// sharing pushes 10,000 small jobs to an S3 server and fetches them, and has rclone copy the same cache both ways.
// Our fetch is a whole run, which also writes the tables and the report.
func sharing(b *bench) []lap {
	rclone := filepath.Join(strings.TrimSpace(execute(peer("setup"), "rclone").output), "rclone", "bin", "rclone")
	endpoint, stop := startS3()
	defer stop()
	copyWithPeer := func(from, to string) timing {
		return execute(rclone, append([]string{"copy", from, to, "--s3-endpoint=" + endpoint}, rcloneFlags...)...)
	}
	const remote = "--remote=s3://test/boundlab"
	spec, cache := b.spec(smallFits, 5000), filepath.Join(b.dir, "cache")
	b.cold(spec)
	copyWithPeer(b.binary, ":s3:test/warm-up") // A new server makes its first writes wait.
	syscall.Sync()

	push := execute(b.binary, "cache", "push", spec, "--cache", cache, remote)
	again := execute(b.binary, "cache", "push", spec, "--cache", cache, remote)
	upload := copyWithPeer(cache, ":s3:test/rclone")
	fetch := b.cold(spec, remote)
	must(0, os.RemoveAll(cache))
	syscall.Sync()
	download := copyWithPeer(":s3:test/rclone", cache)
	if fetch.field("ran") > 0 || b.warm(spec).field("ran") > 0 || !strings.Contains(again.output, "nothing") {
		log.Fatal("a copy of the cache was not whole")
	}
	return []lap{
		{"push", "rclone", push, upload}, {"fetch", "rclone", fetch, download}, {"push again", "", again, timing{}},
	}
}

// startS3 runs the tests' server, and points the AWS_* variables at it alone.
func startS3() (endpoint string, stop func()) {
	// The server lasts until cat's input is closed, which the end of this process does too.
	server := exec.Command(filepath.Join(".ci", "with-s3"), "sh", "-c", "echo $BOUNDLAB_TEST_S3; cat")
	server.Stderr = os.Stderr
	input, output := must(server.StdinPipe()), must(server.StdoutPipe())
	must(0, server.Start())
	endpoint = strings.TrimSpace(must(bufio.NewReader(output).ReadString('\n')))
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			must(0, os.Unsetenv(name))
		}
	}
	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL": endpoint, "AWS_ACCESS_KEY_ID": "test-key-id", "AWS_SECRET_ACCESS_KEY": "test-secret",
		"AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
		"AWS_EC2_METADATA_DISABLED": "true", // for rclone
	} {
		must(0, os.Setenv(name, value))
	}
	return endpoint, func() {
		must(0, input.Close())
		must(0, server.Wait())
	}
}
