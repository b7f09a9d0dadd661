package snapshot

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"

	"github.com/sequentdb/sequent/storage"
)

// kept is how many snapshots a shelf keeps.
const kept = 3

// Save stores a snapshot, and uploads only the files that the newest lacks.
func (s *Shelf) Save(ctx context.Context, at Point, files []storage.File) error {
	shared, err := s.sharedObjects(ctx)
	if err != nil {
		return err
	}
	m, digests := manifest{Format: storage.FormatVersion}, map[string]string{}
	for _, file := range files {
		digest, isKnown := s.digests[file.Name]
		if !isKnown {
			if digest, err = digestOf(ctx, file); err != nil {
				return err
			}
		}
		if file.IsFinal {
			digests[file.Name] = digest
		}
		object, isShared := shared[content{digest, file.Size}]
		if !isShared {
			object = fmt.Sprint(at.Term, "-", digest)
			if err := s.upload(ctx, object, file); err != nil {
				return err
			}
		}
		m.Files = append(m.Files, entry{Name: file.Name, Object: object})
	}
	s.digests, m.Digest = digests, m.digest()
	text, _ := json.Marshal(m) // it always marshals
	return s.put(ctx, at.name(), bytes.NewReader(text), int64(len(text)))
}

type content struct {
	digest string
	size   int64
}

// sharedObjects leaves out those that are gone or cut short, which a new snapshot thereby mends.
func (s *Shelf) sharedObjects(ctx context.Context) (map[content]string, error) {
	c, err := s.list(ctx)
	if err != nil || len(c.points) == 0 {
		return nil, err
	}
	newest, err := s.manifest(ctx, c.points[0])
	if errors.Is(err, ErrDamaged) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	objects := map[content]string{}
	for _, e := range newest.Files {
		if size, isThere := c.sizes[e.Object]; isThere {
			objects[content{e.digest(), size}] = e.Object
		}
	}
	return objects, nil
}

func digestOf(ctx context.Context, file storage.File) (string, error) {
	content, err := file.Open()
	if err != nil {
		return "", err
	}
	defer content.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, content)
	return hex.EncodeToString(hash.Sum(nil)), cmp.Or(err, context.Cause(ctx))
}

func (s *Shelf) upload(ctx context.Context, object string, file storage.File) error {
	content, err := file.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	return s.put(ctx, object, content, file.Size)
}

func (s *Shelf) put(ctx context.Context, object string, content io.Reader, size int64) error {
	if err := s.bucket.put(ctx, path.Join(s.folder, object), content, size); err != nil {
		return fmt.Errorf("cannot write a snapshot to %s: %w", s, err)
	}
	return nil
}

// Prune removes the older snapshots, and what failed ones have left. It returns the oldest that is kept.
// The caller has saved own, and has shown since that it still leads.
func (s *Shelf) Prune(ctx context.Context, own Point) (oldest Point, _ error) {
	c, err := s.list(ctx)
	if err != nil {
		return oldest, err
	}
	at := slices.Index(c.points, own)
	if at < 0 {
		return oldest, fmt.Errorf("the snapshot %s/%s has gone", s, own.name())
	}
	keep := min(at+kept, len(c.points))
	for _, point := range c.points[:keep] {
		m, err := s.manifest(ctx, point)
		if errors.Is(err, ErrDamaged) && point != own {
			continue
		} else if err != nil {
			return oldest, err
		}
		for _, e := range m.Files {
			delete(c.sizes, e.Object)
		}
	}
	var doomed []string
	for _, point := range c.points[keep:] {
		doomed = append(doomed, point.name())
	}
	for name := range c.sizes {
		var term uint64
		var digest []byte
		if _, err := fmt.Sscanf(name, "%d-%x", &term, &digest); err == nil && len(digest) == sha256.Size && term <= own.Term {
			doomed = append(doomed, name)
		}
	}
	for _, name := range doomed {
		if err := s.bucket.remove(ctx, path.Join(s.folder, name)); err != nil {
			return oldest, err
		}
	}
	return c.points[keep-1], nil
}
