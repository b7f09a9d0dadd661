package column

import (
	"hash/maphash"
	"iter"
	"maps"
	"math/bits"
	"strings"
	"unsafe"
)

// Key stands for a list of values, such as a partition, in a KeyMap. Keys are
// equal when their values are identical, so the caller first brings values that
// SQL finds equal ('a' and 'A' in some collations, 0.0 and -0.0) to one form.
// NULL equals NULL. All keys of one map have the same kinds, NULL aside.
type Key struct {
	bits int64
	text string
}

// KeyBuilder makes keys without allocating.
type KeyBuilder struct{ encoder Encoder }

// Key returns the key of values. It is valid until the next call, and for as
// long as the values' text is; Clone keeps it.
func (b *KeyBuilder) Key(values []Value) Key {
	if len(values) == 0 {
		return Key{}
	}
	if v := &values[0]; len(values) == 1 && v.Kind != Null {
		if !v.Kind.HasText() {
			return Key{bits: v.Bits}
		}
		// An encoded list starts with a kind, so this text cannot be taken for one.
		if v.Text != "" && v.Text[0] > byte(JSON) {
			return Key{text: v.Text}
		}
	}
	b.encoder.Reset()
	for _, v := range values {
		b.encoder.Value(v)
	}
	encoded := b.encoder.Bytes()
	return Key{text: unsafe.String(unsafe.SliceData(encoded), len(encoded))}
}

// NumberKey returns the key of one value without text.
func NumberKey(bits int64) Key { return Key{bits: bits} }

// Number is the inverse of NumberKey, and reports whether the key is one of its.
func (k Key) Number() (int64, bool) { return k.bits, k.text == "" }

// Clone returns a key that may be kept.
func (k Key) Clone() Key { return k.CloneWith(strings.Clone) }

// CloneWith is Clone with a function that copies text.
func (k Key) CloneWith(clone func(string) string) Key {
	if k.text != "" {
		k.text = clone(k.text)
	}
	return k
}

// Size returns the bytes that a clone holds outside the Key itself.
func (k Key) Size() int64 { return int64(len(k.text)) }

var (
	textSeed = maphash.MakeSeed()
	bitsSeed = maphash.String(textSeed, "")
)

// Hash returns a hash that differs from process to process, so that no input can be made to collide.
func (k Key) Hash() uint64 {
	if k.text != "" {
		return maphash.String(textSeed, k.text)
	}
	const goldenRatio = 0x9e3779b97f4a7c15
	high, low := bits.Mul64(uint64(k.bits)^bitsSeed, goldenRatio)
	high, low = bits.Mul64(high^low, goldenRatio)
	return high ^ low
}

// KeyMap maps keys to values, and gives memory back as it empties. The zero
// KeyMap is ready for use.
type KeyMap[V comparable] struct {
	numbers shrinkingMap[int64, V]
	texts   shrinkingMap[string, V]
}

// Get returns the value of a key, or the zero V.
func (m *KeyMap[V]) Get(k Key) V {
	if k.text == "" {
		return m.numbers.entries[k.bits]
	}
	return m.texts.entries[k.text]
}

// Put sets the value of a key that may be kept.
func (m *KeyMap[V]) Put(k Key, v V) {
	if k.text == "" {
		m.numbers.put(k.bits, v)
	} else {
		m.texts.put(k.text, v)
	}
}

// Delete removes a key.
func (m *KeyMap[V]) Delete(k Key) {
	if k.text == "" {
		m.numbers.delete(k.bits)
	} else {
		m.texts.delete(k.text)
	}
}

// Len returns the number of keys.
func (m *KeyMap[V]) Len() int { return len(m.numbers.entries) + len(m.texts.entries) }

// All yields every entry, in an order that differs from run to run.
func (m *KeyMap[V]) All() iter.Seq2[Key, V] {
	return func(yield func(Key, V) bool) {
		for bits, v := range m.numbers.entries {
			if !yield(Key{bits: bits}, v) {
				return
			}
		}
		for text, v := range m.texts.entries {
			if !yield(Key{text: text}, v) {
				return
			}
		}
	}
}

// shrinkingMap exists because a Go map keeps the memory of its largest size.
type shrinkingMap[K, V comparable] struct {
	entries map[K]V
	peak    int
}

func (m *shrinkingMap[K, V]) put(k K, v V) {
	if m.entries == nil {
		m.entries = map[K]V{}
	}
	m.entries[k] = v
	m.peak = max(m.peak, len(m.entries))
}

func (m *shrinkingMap[K, V]) delete(k K) {
	const worthShrinking = 4096
	delete(m.entries, k)
	if m.peak > worthShrinking && len(m.entries) < m.peak/8 {
		smaller := make(map[K]V, len(m.entries))
		maps.Copy(smaller, m.entries)
		m.entries, m.peak = smaller, len(smaller)
	}
}
