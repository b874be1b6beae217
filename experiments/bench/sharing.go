//go:build unix

package main

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

func sharingRaces() []race { return []race{{"share 10,000 jobs:", sharing}} }

// rcloneFlags make it as fast as we found for small files: many at once, and no request but the copy itself.
var rcloneFlags = []string{
	"--config=", "--transfers=32", "--checkers=32", "--fast-list", "--no-check-dest", "--use-server-modtime",
	"--s3-provider=SeaweedFS", "--s3-no-check-bucket", "--s3-no-head", "--s3-no-head-object",
	"--s3-access-key-id=test-key-id", "--s3-secret-access-key=test-secret",
}

// sharing pushes 10,000 small jobs to an S3 server and fetches them, and has rclone copy the same cache both ways.
// Our fetch is a whole run, which also writes the tables and the report.
func sharing(b *bench) {
	rclone := filepath.Join(installPeers("rclone"), "rclone", "bin", "rclone")
	endpoint, stop := startS3()
	defer stop()
	copyWithPeer := func(from, to string) timing {
		return execute(rclone, append([]string{"copy", from, to, "--s3-endpoint=" + endpoint}, rcloneFlags...)...)
	}
	const remote = "--remote=s3://test/boundlab"
	spec := b.smallFits(10_000)
	cache := b.path("cache")
	b.cold(spec)
	copyWithPeer(b.binary, ":s3:test/warm-up") // A new server makes its first writes wait.
	syscall.Sync()

	push := execute(b.binary, "cache", "push", spec, "--cache", cache, remote)
	again := execute(b.binary, "cache", "push", spec, "--cache", cache, remote)
	upload := copyWithPeer(cache, ":s3:test/rclone")
	fetch := b.cold(spec, remote)
	check(os.RemoveAll(cache))
	syscall.Sync()
	download := copyWithPeer(":s3:test/rclone", cache)
	onDownload := b.warm(spec)
	if fetch.field("ran") > 0 || onDownload.field("ran") > 0 || !strings.Contains(again.output, "nothing") {
		failf("a copy of the cache was not whole")
	}
	b.report(lap{"push", "rclone", push, upload})
	b.report(lap{"fetch", "rclone", fetch, download})
	b.report(lap{what: "push again", ours: again})
}

// startS3 runs the tests' server, and points the AWS_* variables at it alone.
func startS3() (endpoint string, stop func()) {
	// The server lasts until cat's input is closed, which the end of this process does too.
	server := exec.Command(filepath.Join(".ci", "with-s3"), "sh", "-c", "echo $BOUNDLAB_TEST_S3; cat")
	server.Stderr = os.Stderr
	input := must(server.StdinPipe())
	output := must(server.StdoutPipe())
	check(server.Start())
	endpoint = strings.TrimSpace(must(bufio.NewReader(output).ReadString('\n')))
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		if strings.HasPrefix(name, "AWS_") {
			check(os.Unsetenv(name))
		}
	}
	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL": endpoint, "AWS_ACCESS_KEY_ID": "test-key-id", "AWS_SECRET_ACCESS_KEY": "test-secret",
		"AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
		"AWS_EC2_METADATA_DISABLED": "true", // for rclone
	} {
		check(os.Setenv(name, value))
	}
	return endpoint, func() {
		check(input.Close())
		check(server.Wait())
	}
}
