package remote

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/boundlab/boundlab/runner/internal/remote/remotetest"
)

const sharedConfig = `
[default]
region = eu-west-1   # near us
endpoint_url = http://127.0.0.1:1

[profile lab]
services = own
endpoint_url = http://127.0.0.1:2
aws_access_key_id = overruled
aws_secret_access_key = overruled

[services own]
sts =
  endpoint_url = http://127.0.0.1:3
s3 =
  addressing_style = path
  endpoint_url = http://127.0.0.1:4

[profile lab.public]
endpoint_url = https://127.0.0.1:5/

[profile role]
endpoint_url = http://127.0.0.1:6
role_arn = arn:aws:iam::123:role/x
credential_source = Ec2InstanceMetadata
`

// It has a byte-order mark and CRLF, as Notepad saves it.
const sharedCredentials = "\ufeff[default]\r\naws_access_key_id=id1\r\naws_secret_access_key = a/b+c#d=\r\n" +
	"; a comment\r\n[lab]\r\nAWS_ACCESS_KEY_ID = id2\r\nAWS_SECRET_ACCESS_KEY = s2\r\naws_session_token = t2\r\n"

// This only reads settings. No client is made.
func TestAWSSettings(t *testing.T) {
	dir := t.TempDir()
	write := func(name, content string) string {
		must(0, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o666))
		return filepath.Join(dir, name)
	}
	files := []string{
		"AWS_CONFIG_FILE=" + write("config", sharedConfig),
		"AWS_SHARED_CREDENTIALS_FILE=" + write("credentials", sharedCredentials),
		"AWS_ACCESS_KEY_ID=", "AWS_SECRET_ACCESS_KEY=",
	}
	broken := "AWS_SHARED_CREDENTIALS_FILE=" + write("broken", "[default]\naws_secret_access_key hidden\n")
	const keys = "AWS_ACCESS_KEY_ID=id3|AWS_SECRET_ACCESS_KEY=s3\n"
	for variables, want := range map[string]string{
		"AWS_PROFILE=":                                        "127.0.0.1:1 eu-west-1 id1 a/b+c#d= .",
		"AWS_PROFILE=lab":                                     "127.0.0.1:4 us-east-1 id2 s2 t2.",
		"AWS_PROFILE=lab|" + keys:                             "127.0.0.1:4 us-east-1 id3 s3 .",
		"AWS_PROFILE=role|" + keys:                            "127.0.0.1:6 us-east-1 id3 s3 .",
		"AWS_PROFILE=lab.public":                              "127.0.0.1:5 us-east-1   .",
		"AWS_DEFAULT_REGION=b":                                "127.0.0.1:1 b id1",
		"AWS_PROFILE=role":                                    "by role_arn, which boundlab does not follow",
		"AWS_PROFILE=lbb":                                     `no profile "lbb"`,
		"AWS_ACCESS_KEY_ID=hidden":                            "only one of",
		broken:                                                "broken has a line",
		"AWS_ENDPOINT_URL=127.0.0.1:7":                        "must be https://",
		"AWS_ENDPOINT_URL=http://id:hidden@127.0.0.1:7":       "no user",
		"AWS_ENDPOINT_URL=http://127.0.0.1:7/hidden":          "no path",
		"AWS_ENDPOINT_URL=http://127.0.0.1:7|AWS_PROFILE=lab": "127.0.0.1:7 ",
		"AWS_ENDPOINT_URL=http://127.0.0.1:7|AWS_ENDPOINT_URL_S3=http://127.0.0.1:8": "127.0.0.1:8 ",
	} {
		remotetest.Setenv(t, remotetest.Env(t, "")...)
		remotetest.Setenv(t, files...)
		remotetest.Setenv(t, strings.Split(variables, "|")...)
		s, err := readAWSSettings()
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprintf("%s %s %s %s %s.", s.endpoint.Host, s.region, s.keyID, s.secret, s.token)
		}
		if !strings.Contains(got, want) || strings.Contains(got, "hidden") {
			t.Errorf("%s gives %q, want %q", variables, got, want)
		}
	}
}
