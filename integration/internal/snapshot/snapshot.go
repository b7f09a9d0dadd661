// Package snapshot keeps copies of a data directory in a folder or an S3 bucket, which share the files that they have in common.
//
// A shelf is the folder of one replicated log. It holds:
//
//	OFFSET-TERM.json   a manifest, which is written last
//	TERM-SHA256        a file, under the term of the primary that uploaded it
//
// A deposed primary may go on for a while, so two can use a shelf at once. Neither removes what the other needs, since:
//
//   - A primary shares only the files of the newest manifest, and uploads all others under its own term.
//   - It prunes only after it has written a manifest and then shown that it still leads. Its successor thus builds on that manifest or a later one.
//   - It removes nothing of a later term.
package snapshot

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/sequentdb/sequent/storage"
)

// The errors of a shelf that can be read, but has nothing of use.
var (
	ErrMissing = errors.New("there is no snapshot")
	ErrDamaged = errors.New("is damaged")
)

// Place is where shelves are.
type Place struct {
	bucket   bucket
	location string
}

// Open takes file:///PATH or s3://BUCKET/PATH. It does not reach there yet.
func Open(location string) (*Place, error) {
	b, err := openBucket(location)
	return &Place{bucket: b, location: strings.TrimSuffix(location, "/")}, err
}

// Shelf is the snapshots of one log. It is for one goroutine and one open store.
type Shelf struct {
	*Place
	folder string
	// digests has those of the store's final files, by name.
	digests map[string]string
}

// Shelf returns the one in a folder.
func (p *Place) Shelf(folder string) *Shelf { return &Shelf{Place: p, folder: folder} }

func (s *Shelf) String() string { return s.location + "/" + s.folder }

// Point is where a snapshot stands in the log. It has everything before Offset, and perhaps more.
type Point struct {
	Offset int64
	Term   uint64
}

const manifestName = "%020d-%010d.json"

func (p Point) name() string { return fmt.Sprintf(manifestName, p.Offset, p.Term) }

type manifest struct {
	Format int     `json:"format"`
	Files  []entry `json:"files"`
	// Digest is that of the files' names and objects.
	Digest string `json:"digest"`
}

type entry struct {
	Name   string `json:"name"`
	Object string `json:"object"`
}

func (e entry) digest() string {
	_, digest, _ := strings.Cut(e.Object, "-")
	return digest
}

func (m *manifest) digest() string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", m.Files)))
}

// contents is what a shelf holds at one moment.
type contents struct {
	sizes map[string]int64
	// points are those of the manifests, newest first.
	points []Point
}

func (s *Shelf) list(ctx context.Context) (c contents, err error) {
	if c.sizes, err = s.bucket.list(ctx, s.folder); err != nil {
		return c, fmt.Errorf("cannot list the snapshots in %s: %w", s, err)
	}
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(c.sizes))) {
		var p Point
		if _, err := fmt.Sscanf(name, manifestName, &p.Offset, &p.Term); err == nil && p.name() == name {
			c.points = append(c.points, p)
		}
	}
	return c, nil
}

// IsEmpty reports whether the shelf has no snapshot.
func (s *Shelf) IsEmpty(ctx context.Context) (bool, error) {
	c, err := s.list(ctx)
	return len(c.points) == 0, err
}

func (s *Shelf) get(ctx context.Context, object string) (io.ReadCloser, error) {
	content, err := s.bucket.get(ctx, path.Join(s.folder, object))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w: %s is missing", ErrDamaged, object)
	}
	return content, err
}

func (s *Shelf) manifest(ctx context.Context, at Point) (*manifest, error) {
	content, err := s.get(ctx, at.name())
	if err != nil {
		return nil, err
	}
	defer content.Close()
	text, err := io.ReadAll(content)
	if err != nil {
		return nil, err
	}
	var m manifest
	err = json.Unmarshal(text, &m)
	if m.Format > storage.FormatVersion {
		return nil, fmt.Errorf("%w: it has format %d, and this version reads up to %d", storage.ErrNewerFormat, m.Format, storage.FormatVersion)
	}
	if err != nil || m.Digest != m.digest() {
		return nil, fmt.Errorf("%w: its manifest has been changed", ErrDamaged)
	}
	return &m, nil
}

// Fetch has some files used, which are those of the newest snapshot that proves whole as they are read.
func (s *Shelf) Fetch(ctx context.Context, use func([]storage.File) error) error {
	for {
		c, err := s.list(ctx)
		if err != nil {
			return err
		}
		if len(c.points) == 0 {
			return fmt.Errorf("%w in %s", ErrMissing, s)
		}
		var damage error
		for _, at := range c.points {
			err := s.fetch(ctx, at, use)
			if err == nil {
				return nil
			}
			if err = fmt.Errorf("the snapshot %s/%s %w", s, at.name(), explained(err)); !errors.Is(err, ErrDamaged) {
				return err
			}
			damage = cmp.Or(damage, err)
		}
		// They may have been pruned meanwhile.
		if now, err := s.list(ctx); err != nil || slices.Equal(now.points, c.points) {
			return cmp.Or(err, damage)
		}
	}
}

func explained(err error) error {
	if errors.Is(err, ErrDamaged) || errors.Is(err, storage.ErrNewerFormat) {
		return err
	}
	return fmt.Errorf("could not be fetched: %w", err)
}

func (s *Shelf) fetch(ctx context.Context, at Point, use func([]storage.File) error) error {
	m, err := s.manifest(ctx, at)
	if err != nil {
		return err
	}
	var files []storage.File
	for _, e := range m.Files {
		files = append(files, storage.File{Name: e.Name, Open: func() (io.ReadCloser, error) {
			if err := context.Cause(ctx); err != nil {
				return nil, err
			}
			content, err := s.get(ctx, e.Object)
			return &checked{ReadCloser: content, entry: e, hash: sha256.New()}, err
		}})
	}
	return use(files)
}

// checked fails at the end of a file that is not what its name says.
type checked struct {
	io.ReadCloser
	entry entry
	hash  hash.Hash
}

func (c *checked) Read(p []byte) (int, error) {
	n, err := c.ReadCloser.Read(p)
	c.hash.Write(p[:n])
	if errors.Is(err, io.EOF) && hex.EncodeToString(c.hash.Sum(nil)) != c.entry.digest() {
		err = fmt.Errorf("%w: %s has been changed", ErrDamaged, c.entry.Object)
	}
	return n, err
}
