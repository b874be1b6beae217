package remote

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/s3utils"
)

const s3Scheme = "s3://"

// An s3 is a Store in a bucket.
//
// Its client is handed fixed credentials and follows no redirect, so it talks to the endpoint alone. It tries a
// request ten times, up to a second apart, after a lost connection or a status such as 429, 500 or 503.
type s3 struct {
	client         *minio.Core
	bucket, prefix string
	settings       awsSettings
}

const (
	// stallLimit is how long a connection may carry nothing before its request is tried again.
	stallLimit = 20 * time.Second
	// bodyTries is how often an object is asked for if it breaks off, which the client's own tries do not cover.
	bodyTries = 4
)

func splitS3(location string) (bucket, prefix string, err error) {
	// A secret key may have a slash, so the @ can be anywhere.
	if strings.ContainsAny(location, "@?") {
		return "", "", errors.New("a remote's name cannot have @ or ?: credentials go in the AWS_* variables")
	}
	bucket, prefix, _ = strings.Cut(strings.TrimPrefix(location, s3Scheme), "/")
	if s3utils.CheckValidBucketName(bucket) != nil || strings.Contains(bucket, ":") {
		return "", "", errors.New("s3:// must be followed by a bucket's name; " + whereServersGo)
	}
	return bucket, path.Clean("/" + prefix)[1:], nil
}

func openS3(location string) (Store, error) {
	bucket, prefix, err := splitS3(location)
	if err != nil {
		return nil, err
	}
	settings, err := readAWSSettings()
	if err != nil {
		return nil, err
	}
	transport, err := newTransport(settings)
	if err != nil {
		return nil, err
	}
	client, err := minio.NewCore(settings.endpoint.Host, &minio.Options{
		Creds:     credentials.NewStaticV4(settings.keyID, settings.secret, settings.token),
		Secure:    settings.secure(),
		Region:    settings.region,
		Transport: transport,
	})
	if err != nil {
		return nil, err
	}
	return &s3{client: client, bucket: bucket, prefix: prefix, settings: settings}, nil
}

func newTransport(settings awsSettings) (*http.Transport, error) {
	transport, err := minio.DefaultTransport(settings.secure())
	if err != nil {
		return nil, err
	}
	transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		connection, err := (&net.Dialer{Timeout: stallLimit}).DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return watchedConnection{connection}, nil
	}
	if settings.caBundle == "" || !settings.secure() {
		return transport, nil
	}
	certificates, err := os.ReadFile(settings.caBundle)
	if err != nil {
		return nil, fmt.Errorf("the CA bundle: %w", err)
	}
	transport.TLSClientConfig.RootCAs = x509.NewCertPool()
	if !transport.TLSClientConfig.RootCAs.AppendCertsFromPEM(certificates) {
		return nil, fmt.Errorf("the CA bundle %s holds no certificate", settings.caBundle)
	}
	return transport, nil
}

// A watchedConnection fails once it has stalled. A limit on a whole request would fail slow lines too.
type watchedConnection struct{ net.Conn }

func (c watchedConnection) Read(buffer []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(stallLimit)) // If this fails, so does the read.
	return c.Conn.Read(buffer)
}

func (c watchedConnection) Write(buffer []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(stallLimit))
	return c.Conn.Write(buffer)
}

func (s *s3) List(ctx context.Context, folder string) (map[string]int64, error) {
	prefix := path.Join(s.prefix, folder) + "/"
	sizes := map[string]int64{}
	// The client turns the pages, of 1,000 keys each. Once it is cancelled it ends them without an error.
	for object := range s.client.ListObjectsIter(ctx, s.bucket, minio.ListObjectsOptions{Prefix: prefix}) {
		if object.Err != nil {
			return nil, s.explain(object.Err)
		}
		sizes[strings.TrimPrefix(object.Key, prefix)] = object.Size
	}
	return sizes, ctx.Err()
}

func (s *s3) Get(ctx context.Context, name string) ([]byte, error) {
	for try := 1; ; try++ {
		body, info, _, err := s.client.GetObject(ctx, s.bucket, path.Join(s.prefix, name), minio.GetObjectOptions{})
		if minio.ToErrorResponse(err).Code == minio.NoSuchKey {
			return nil, errAbsent
		}
		if err != nil {
			return nil, s.explain(err)
		}
		content, err := readObject(body, info.Size)
		_ = body.Close()
		if err == nil || try == bodyTries {
			return content, s.explain(err)
		}
	}
}

func (s *s3) Put(ctx context.Context, name string, content []byte) error {
	// With the digest in the signature, the server refuses content that changed on the way.
	// The option only turns off signing chunk by chunk, which not every server knows.
	digest := fmt.Sprintf("%x", sha256.Sum256(content))
	options := minio.PutObjectOptions{DisableContentSha256: true}
	key := path.Join(s.prefix, name)
	_, err := s.client.PutObject(ctx, s.bucket, key, bytes.NewReader(content), int64(len(content)), "", digest, options)
	return s.explain(err)
}

// explain says what to do about an error. It leaves out the server's own message, which may quote the credentials.
func (s *s3) explain(err error) error {
	if err == nil {
		return nil
	}
	host := s.settings.endpoint.Host
	answer := minio.ToErrorResponse(err)
	if answer.StatusCode == 0 {
		return fmt.Errorf("cannot reach %s: %w", host, err)
	}
	refusal := fmt.Sprintf("%s answered %d %.60q", host, answer.StatusCode, answer.Code)
	refused := answer.StatusCode == http.StatusForbidden || answer.StatusCode == http.StatusUnauthorized
	switch {
	case answer.Code == minio.NoSuchBucket:
		return fmt.Errorf("%s has no bucket %s: create it first", host, s.bucket)
	case answer.Region != "" && answer.Region != cmp.Or(s.settings.region, answer.Region):
		return fmt.Errorf("%s: the bucket is in the region %.60q, so set $AWS_REGION to that", refusal, answer.Region)
	case refused && s.settings.keyID == "":
		return fmt.Errorf("%s: no credentials were found, so %s", refusal, whereKeysGo)
	case refused || strings.Contains(answer.Code, "Token"):
		return fmt.Errorf("%s: the credentials from %s are wrong, have expired, or do not allow this",
			refusal, s.settings.keysFrom)
	}
	return errors.New(refusal)
}
