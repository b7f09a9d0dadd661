package snapshot

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

// bucket is a place for objects, whose names may have slashes. An object is there whole or not at all.
type bucket interface {
	put(ctx context.Context, name string, content io.Reader, size int64) error
	// get fails with fs.ErrNotExist for a missing object.
	get(ctx context.Context, name string) (io.ReadCloser, error)
	// list returns the size of each object in a folder, by the last part of its name.
	list(ctx context.Context, folder string) (map[string]int64, error)
	remove(ctx context.Context, name string) error
}

func openBucket(location string) (bucket, error) {
	switch parsed, err := url.Parse(location); {
	case err != nil, parsed.User != nil, parsed.RawQuery+parsed.Fragment != "":
	case parsed.Scheme == "file" && parsed.Host == "" && parsed.Path != "":
		return directory(parsed.Path), nil
	case parsed.Scheme == "s3" && parsed.Host != "":
		return openS3(parsed.Host, strings.Trim(parsed.Path, "/"))
	}
	return nil, errors.New("the place for snapshots must be file:///PATH or s3://BUCKET/PATH")
}

// directory syncs what it stores, since the log is trimmed on the strength of it.
type directory string

func (d directory) path(name string) string {
	return filepath.Join(string(d), filepath.FromSlash(name))
}

func (d directory) put(ctx context.Context, name string, content io.Reader, _ int64) error {
	final := d.path(name)
	if err := cmp.Or(context.Cause(ctx), os.MkdirAll(filepath.Dir(final), 0o700)); err != nil {
		return err
	}
	draft, err := os.OpenFile(final+"."+rand.Text(), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = io.Copy(draft, content)
	if err = errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err := os.Rename(draft.Name(), final); err != nil {
		return err
	}
	return errors.Join(syncFolder(filepath.Dir(final)), syncFolder(string(d)))
}

func syncFolder(path string) error {
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

func (d directory) get(_ context.Context, name string) (io.ReadCloser, error) {
	return os.Open(d.path(name))
}

func (d directory) list(_ context.Context, folder string) (map[string]int64, error) {
	entries, err := os.ReadDir(d.path(folder))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	sizes := map[string]int64{}
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil { // or it has just been removed
			sizes[entry.Name()] = info.Size()
		}
	}
	return sizes, err
}

func (d directory) remove(_ context.Context, name string) error { return os.RemoveAll(d.path(name)) }

type s3 struct {
	client         *minio.Client
	bucket, prefix string
}

// openS3 takes its settings from the environment, as AWS's own tools do.
func openS3(bucket, prefix string) (*s3, error) {
	endpoint, err := url.Parse(cmp.Or(os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"), "https://s3.amazonaws.com"))
	if err != nil || endpoint.Host == "" {
		return nil, errors.New("AWS_ENDPOINT_URL must be an address such as https://s3.example.com")
	}
	providers := []credentials.Provider{&credentials.EnvAWS{}, &credentials.FileAWSCredentials{}}
	if strings.HasSuffix(endpoint.Hostname(), ".amazonaws.com") { // a machine's role is of no use elsewhere
		providers = append(providers, &credentials.IAM{})
	}
	client, err := minio.New(endpoint.Host, &minio.Options{
		Creds: credentials.NewChainCredentials(providers), Secure: endpoint.Scheme != "http",
		Region: cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION")), MaxRetries: 3,
	})
	return &s3{client: client, bucket: bucket, prefix: prefix}, err
}

func (s *s3) put(ctx context.Context, name string, content io.Reader, size int64) error {
	_, err := s.client.PutObject(ctx, s.bucket, path.Join(s.prefix, name), content, size, minio.PutObjectOptions{})
	return err
}

func (s *s3) get(ctx context.Context, name string) (io.ReadCloser, error) {
	content, _, _, err := minio.Core{Client: s.client}.GetObject(ctx, s.bucket, path.Join(s.prefix, name), minio.GetObjectOptions{})
	if minio.ToErrorResponse(err).Code == minio.NoSuchKey {
		return nil, fs.ErrNotExist
	}
	return content, err
}

func (s *s3) list(ctx context.Context, folder string) (map[string]int64, error) {
	sizes := map[string]int64{}
	for object := range s.client.ListObjectsIter(ctx, s.bucket, minio.ListObjectsOptions{Prefix: path.Join(s.prefix, folder) + "/"}) {
		if code := minio.ToErrorResponse(object.Err).Code; code == minio.NoSuchBucket {
			return nil, nil
		} else if object.Err != nil {
			return nil, object.Err
		}
		sizes[path.Base(object.Key)] = object.Size
	}
	return sizes, context.Cause(ctx)
}

func (s *s3) remove(ctx context.Context, name string) error {
	return s.client.RemoveObject(ctx, s.bucket, path.Join(s.prefix, name), minio.RemoveObjectOptions{})
}
