package remote

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"gopkg.in/ini.v1"
)

// awsSettings is what the AWS_* variables and the shared files say about S3. Nothing else is ever asked:
// no metadata service, no sign-on portal and no other program.
type awsSettings struct {
	endpoint             *url.URL
	region, caBundle     string
	keyID, secret, token string // empty for a public bucket
	keysFrom             string // for messages
}

func (s awsSettings) secure() bool { return s.endpoint.Scheme == "https" }

const (
	whereKeysGo    = "set $AWS_ACCESS_KEY_ID and $AWS_SECRET_ACCESS_KEY, or put them in ~/.aws/credentials"
	whereServersGo = "a server's address goes in $AWS_ENDPOINT_URL"
)

func variable(name string) string { return strings.TrimSpace(os.Getenv(name)) }

// readAWSSettings takes each setting from its variable, or else from the profile, as AWS's own tools do.
func readAWSSettings() (s awsSettings, err error) {
	name := cmp.Or(variable("AWS_PROFILE"), variable("AWS_DEFAULT_PROFILE"), "default")
	profile, err := readProfile(name)
	if err != nil {
		return s, err
	}
	s.caBundle = cmp.Or(variable("AWS_CA_BUNDLE"), profile["ca_bundle"])
	s.region = cmp.Or(variable("AWS_REGION"), variable("AWS_DEFAULT_REGION"), profile["region"])
	address := cmp.Or(variable("AWS_ENDPOINT_URL_S3"), variable("AWS_ENDPOINT_URL"), profile["endpoint_url"])
	if address != "" {
		s.region = cmp.Or(s.region, "us-east-1") // Other servers expect this one. Amazon's is asked instead.
	}
	if s.endpoint, err = parseEndpoint(cmp.Or(address, "https://s3.amazonaws.com")); err != nil {
		return s, err
	}
	return s, s.findKeys(name, profile)
}

func parseEndpoint(address string) (*url.URL, error) {
	endpoint, err := url.Parse(address)
	isWeb := err == nil && (endpoint.Scheme == "http" || endpoint.Scheme == "https") && endpoint.Host != ""
	if !isWeb || !strings.EqualFold(strings.TrimRight(address, "/"), endpoint.Scheme+"://"+endpoint.Host) {
		// The address is not quoted, since it may hold a password.
		return nil, errors.New("the endpoint in $AWS_ENDPOINT_URL or the profile must be " +
			"https://HOST[:PORT] or http://HOST[:PORT], with no user and no path")
	}
	return endpoint, nil
}

// keySources are the settings by which a profile has its keys fetched from elsewhere.
var keySources = []string{"role_arn", "credential_process", "sso_session", "sso_start_url", "login_session"}

// findKeys takes all the credentials from one place.
func (s *awsSettings) findKeys(name string, profile map[string]string) error {
	setting := variable
	s.keysFrom = "the AWS_* variables"
	if variable("AWS_ACCESS_KEY_ID") == "" && variable("AWS_SECRET_ACCESS_KEY") == "" {
		setting = func(key string) string { return profile[strings.ToLower(key)] }
		s.keysFrom = fmt.Sprintf("the profile %q", name)
		for _, key := range keySources {
			if profile[key] != "" {
				return fmt.Errorf("%s gets its keys by %s, which boundlab does not follow: "+
					`run eval "$(aws configure export-credentials --format env)" first`, s.keysFrom, key)
			}
		}
	}
	s.keyID = setting("AWS_ACCESS_KEY_ID")
	s.secret = setting("AWS_SECRET_ACCESS_KEY")
	s.token = setting("AWS_SESSION_TOKEN")
	if (s.keyID == "") != (s.secret == "") {
		return fmt.Errorf("only one of the key's ID and its secret is in %s", s.keysFrom)
	}
	return nil
}

// readProfile merges a profile's settings in the two shared files. The file of credentials wins.
func readProfile(name string) (map[string]string, error) {
	config, err := readSharedFile("AWS_CONFIG_FILE", "config")
	if err != nil {
		return nil, err
	}
	keys, err := readSharedFile("AWS_SHARED_CREDENTIALS_FILE", "credentials")
	if err != nil {
		return nil, err
	}
	// Falling back on the defaults could send the data to another server than was meant.
	if name != "default" && !config.HasSection("profile "+name) && !keys.HasSection(name) {
		return nil, fmt.Errorf("the shared AWS files have no profile %q", name)
	}
	sections := []*ini.Section{config.Section("profile " + name), keys.Section(name)}
	if name == "default" {
		sections = append([]*ini.Section{config.Section(name)}, sections...)
	}
	profile := map[string]string{}
	for _, section := range sections {
		for _, key := range section.Keys() {
			profile[key.Name()] = key.Value()
		}
	}
	// An endpoint for S3 alone is nested in a section of services.
	for _, line := range config.Section("services " + profile["services"]).Key("s3").NestedValues() {
		key, value, _ := strings.Cut(line, "=")
		if strings.TrimSpace(key) == "endpoint_url" {
			profile["endpoint_url"] = strings.TrimSpace(value)
		}
	}
	return profile, nil
}

// readSharedFile takes a file that is not there for an empty one.
func readSharedFile(pathVariable, name string) (*ini.File, error) {
	path := variable(pathVariable)
	if home, err := os.UserHomeDir(); err == nil {
		path = cmp.Or(path, filepath.Join(home, ".aws", name))
		if below, ok := strings.CutPrefix(path, "~/"); ok {
			path = filepath.Join(home, below)
		}
	}
	content, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	file, err := ini.LoadSources(ini.LoadOptions{
		AllowNestedValues: true, InsensitiveKeys: true, SpaceBeforeInlineComment: true, IgnoreContinuation: true,
		ChildSectionDelimiter: "\n", // A dot in a profile's name means nothing.
	}, content)
	if err != nil { // The parser would quote the line, which may hold a secret.
		return nil, fmt.Errorf("%s has a line that is neither a [profile] nor NAME = VALUE", path)
	}
	return file, nil
}
